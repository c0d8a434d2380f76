/** What the library does around a run that a command leaves to its parser and to the end of its process. */
import type { Checkpoints } from '../cli/checkpoints';
import { closeMcpServers } from '../cli/mcpOptions';
import type { OpenedRun, RunOptions } from '../cli/openRun';
import { isOnDevice } from '../engine/onDevice';
import { letGo } from '../node/files';
import { BACKEND_CHOICES } from '../run/backends';
import { isRemote } from '../run/remote';
import { Refusal } from '../trace/refusal';
import type { Settings, TrainOptions } from './api';

export const pairsOf = (settings: Settings): string[] =>
  Object.entries(settings).map((pair) => pair.join('='));

export function flagsFor({
  seed,
  steps,
  settings = {},
  backend = 'auto',
  tools,
  teacherRoles,
  serverRoles,
  serverBody,
  ...paths
}: TrainOptions): RunOptions {
  if (!BACKEND_CHOICES.includes(backend))
    throw new Refusal(`backend must be one of ${BACKEND_CHOICES.join(', ')}, not "${backend}".`);
  // With `json`, nothing is printed on standard output unless a command prints it.
  return {
    ...paths,
    seed: seed?.toString(),
    steps: steps?.toString(),
    tools: tools?.length ? tools.toString() : undefined,
    teacherRoles: teacherRoles?.toString(),
    serverRoles: serverRoles?.toString(),
    serverBody: serverBody && JSON.stringify(serverBody),
    set: pairsOf(settings),
    backend,
    json: true,
  };
}

/** A step that failed halfway is not saved over the last whole one. */
export async function closeRun(
  { run, saved }: Pick<OpenedRun, 'run' | 'saved'>,
  checkpoints?: Checkpoints,
): Promise<void> {
  const { engine } = run.agent;
  try {
    if (run.isWhole) await checkpoints?.save();
  } finally {
    if (isOnDevice(engine)) engine.backend.dispose();
    if (isRemote(engine)) await engine.close();
    await closeMcpServers([run]);
    if (saved) await letGo(saved.source);
  }
}
