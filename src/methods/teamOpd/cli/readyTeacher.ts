/** `pocket --name pocket-team-teacher`: stage one of team-opd, written as a model folder. */
import { join } from 'node:path';
import { sourceOf } from '../../../engine/tensors';
import { download } from '../../../engine/transfer';
import { modelFiles } from '../../../models/merge';
import { openEngine, type DeviceOptions } from '../../../node/device';
import { locateModel } from '../../../node/locate';
import { withProgress } from '../../../node/progress';
import { writeTogether } from '../../../node/writing';
import { onDevice } from '../../../rollout/agent';
import { lineupFor, settingsFor } from '../../../run/recipes';
import { Run } from '../../../run/run';
import type { Settings } from '../../../run/spec';

const recipe = 'team-opd';

export async function buildReadyTeacher(
  options: DeviceOptions & { to: string },
  given: Pick<Partial<Settings>, 'seed' | 'steps'>,
): Promise<void> {
  const settings = settingsFor(recipe, true, { 'team.shape': 'cascade', ...given });
  const { model } = await locateModel(lineupFor(recipe, settings).pocket);
  const engine = await openEngine(options, model);
  const run = await Run.start(engine, model, { recipe, settings });
  await withProgress('Training the teacher', settings.steps, async ({ update }) => {
    while (run.step < settings.steps) update((await run.train()).metrics.step);
  });

  const tensors = await download(engine.backend, onDevice(run.agent).policy.own);
  const files = await modelFiles(model, sourceOf(tensors));
  await writeTogether(files.map(({ name, content }) => ({ path: join(options.to, name), content })));
  const { success } = await run.evaluate();
  console.log(
    options.json
      ? JSON.stringify({ event: 'pocket', skills: { cascade: success } })
      : `Wrote ${options.to}. As a cascade it solves ${success.toFixed(3)} of held-out tasks.`,
  );
}
