/** From the `--engine` flags to a remote engine. The key comes from the environment, since a command line is seen by others. */
import type { Command } from 'commander';
import { fetchForServer } from '../node/network';
import { locateText } from '../node/locate';
import { ENGINE_DEFAULTS } from '../remote/address';
import { TinkerClient } from '../remote/client';
import { RemoteEngine } from '../remote/engine';
import type { LoadedModel } from '../run/run';
import type { SavedRun } from '../run/savedRun';
import { Refusal } from '../trace/refusal';
import { numberIn } from './flags';

export interface EngineOptions {
  engine?: string;
  engineRequests?: string | number;
  engineWait?: string | number;
  tokenizer?: string;
}

export function engineFlags(command: Command): Command {
  return command
    .option(
      '--engine <address>',
      'a server of the Tinker API that holds the model; its key goes in TINKER_API_KEY',
    )
    .option('--engine-requests <n>', `requests at once (default: ${ENGINE_DEFAULTS.requests})`)
    .option('--engine-wait <seconds>', `for an engine that is down (default: ${ENGINE_DEFAULTS.waitSeconds})`)
    .option('--tokenizer <dir|hub-id>', "that of the engine's model, if --model does not find it here");
}

export function keyHeaders(): Record<string, string> {
  const key = process.env.TINKER_API_KEY?.trim();
  if (key && /[^\x20-\x7e]/.test(key))
    throw new Refusal('TINKER_API_KEY has a character that cannot be sent. Copy it again.');
  return key ? { 'x-api-key': key } : {};
}

export function clientFrom({ engine, engineRequests, engineWait }: EngineOptions): TinkerClient {
  return new TinkerClient({
    address: engine!,
    headers: keyHeaders(),
    requests: numberIn(engineRequests),
    waitSeconds: numberIn(engineWait),
    fetch: fetchForServer(engine!),
    onOutage: (message) => message && console.error(message),
  });
}

/** Refuses flags that do not go together, and a saved run on the other kind of engine. */
export function checkEngineFlags(
  options: EngineOptions & { quantize?: string; adapter?: string },
  saved?: SavedRun,
): void {
  const was = saved?.spec.engine;
  if (options.engine === undefined) {
    if (was) throw new Refusal(`${saved.path}: it has ${was.model} on a remote engine. Give --engine.`);
    if ((options.engineRequests ?? options.engineWait ?? options.tokenizer) !== undefined)
      throw new Refusal(
        '--tokenizer and the --engine-… flags need --engine, since there is no default address.',
      );
    return;
  }
  if (saved && !was)
    throw new Refusal(
      `${saved.path}: its weights are in the file, and the Tinker API takes no uploads. Leave out --engine.`,
    );
  if (options.adapter !== undefined)
    throw new Refusal('--adapter cannot go with --engine: the Tinker API takes no uploads.');
  if (options.quantize)
    throw new Refusal('--quantize cannot go with --engine: the server keeps the weights its own way.');
}

const connected = new Set<RemoteEngine>();

/** `name` is the server's for the model, and `tokenizer` says where its texts are. */
export async function connectTo(
  client: TinkerClient,
  name: string | undefined,
  tokenizer = name,
): Promise<LoadedModel & { engine: RemoteEngine; name: string }> {
  const offered = await client.models();
  if (name === undefined) throw new Refusal(`--engine needs --model. The engine has: ${offered.join(', ')}.`);
  RemoteEngine.checkOffered(offered, name);
  const located = await locateText(tokenizer!);
  const engine = new RemoteEngine(client, name, located.model.config);
  connected.add(engine);
  return { ...located, engine };
}

/** A server has room for only so many adapters, and would hold these for minutes more. */
export async function closeEngines(): Promise<void> {
  const engines = [...connected];
  connected.clear();
  await Promise.all(engines.map((engine) => engine.close()));
}
