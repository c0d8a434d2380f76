/** What a Combee run refuses, and which of the core's settings it reads. */
import { refusePluginEstimator } from '../../run/checks';
import type { Situation } from '../../run/setting';
import { hasTools, isOwn, type RunSpec, type SettingKey } from '../../run/spec';
import { Refusal } from '../../trace/refusal';

/** To a server, all the roles that work on a task go by this one name. */
export const AGENT = 'agent';

export function checkCombee(spec: RunSpec): void {
  const { recipe, adapter, settings } = spec;
  refusePluginEstimator(spec);
  if (adapter) throw new Refusal(`${recipe} trains no weights, so it cannot start from an adapter.`);
  if (settings['train.roles'] !== 'usual')
    throw new Refusal(`${recipe} trains no weights, so train.roles would do nothing.`);
  if (settings['train.method'] !== 'rl' || settings['credit.shuffleRewards'])
    throw new Refusal(
      `${recipe} trains no weights, so train.method and credit.shuffleRewards would do nothing.`,
    );
  if (2 * settings['combee.replyTokens'] >= settings['combee.context'])
    throw new Refusal(
      'combee.replyTokens must be under half of combee.context, since the playbook may take the other half.',
    );
}

const AS_USUAL = /^(seed|steps|(combee|eval|tasks|tools|world)\..*|rollout\.(spans|thinkingTokens))$/;

export function readsSetting(key: SettingKey, run: Situation): boolean | undefined {
  if (AS_USUAL.test(key)) return undefined;
  const isLocal = !run.server?.roles.includes(AGENT);
  const canThink = !run.isPocket && !run.isAllOnServer;
  const conditions: Partial<Record<SettingKey, boolean>> = {
    'rollout.temperature': isLocal,
    'rollout.maxTokens': isLocal,
    'rollout.maxTurns': !isOwn(run) || hasTools(run),
    'rollout.constrained': canThink,
    'rollout.thinking': canThink,
    'train.memoryGB': !run.isAllOnServer,
  };
  return conditions[key] ?? false;
}
