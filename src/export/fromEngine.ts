/** A saved run whose weights are on a remote engine, made ready to export. */
import type { TinkerClient } from '../remote/client';
import { RemoteEngine } from '../remote/engine';
import { fetchAdapter } from '../remote/fetchAdapter';
import { checkpointIn } from '../run/restore';
import type { SavedRun } from '../run/savedRun';

export function withEngine(saved: SavedRun, client: TinkerClient): SavedRun {
  const { engine: wanted, settings } = saved.spec;
  return {
    ...saved,
    async fetchAdapter(prefix) {
      // It is given no tokens.
      const engine = await RemoteEngine.connect(client, wanted!.model, { vocabulary: 0, contextLength: 0 });
      const adapter = engine.freshAdapter(settings['train.loraRank'], [settings.seed, 'lora']);
      adapter.restore(checkpointIn(saved, prefix), false);
      return fetchAdapter(adapter).finally(() => engine.close());
    },
  };
}
