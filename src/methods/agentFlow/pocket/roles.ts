/**
 * What Pocket is taught before any run: each role's format, following a chain, and obeying a playbook's tips.
 * The demonstrator has no strategy. Without a tip it picks a source, or one of the offered digits, uniformly at
 * random, and each episode has a secret of its own. Nothing here runs during a rollout.
 */
import { showing, type Showing } from '../../../pocket/showing';
import { drawTips, tipsOf } from '../../../pocket/tips';
import type { Prompt } from '../../../rollout/workflow';
import type { Random } from '../../../trace/random';
import type { ToolCall } from '../../../trace/records';
import { atlas, NO_RECORD, PEOPLE, SOURCES, type AtlasTask } from '../../../worlds/atlas';
import { runCommand } from '../../../worlds/tools';
import type { World } from '../../../worlds/world';
import {
  executorPrompt,
  formatPlan,
  generatorPrompt,
  plannerPrompt,
  verifierPrompt,
  type Memory,
  type Plan,
} from '../prompts';

/** Memory sometimes holds a look-up that is beside the point, or a bad call, so the roles learn to read past them. */
const STRAY_SHARE = 0.06;
const BAD_CALL_SHARE = 0.02;
const MOST_TURNS = 10;

function withPlaybook(prompt: Prompt, playbook: Map<string, string>): Prompt {
  return { ...prompt, terse: tipsOf(playbook) + prompt.terse };
}

export interface AtlasPlay {
  /** Every reply before the generator's. */
  shown: Showing[];
  playbook: Map<string, string>;
  question: string;
  memory: Memory;
  answer: string;
}

const drawTurnLimit = (random: Random): number =>
  random.uniform() < 0.7 ? 4 : random.integer(1, MOST_TURNS);

export function playAtlas(random: Random, playbookShare?: number): Promise<AtlasPlay> {
  const world = atlas(`demonstration ${random.uniform()}`);
  const maxTurns = drawTurnLimit(random);
  const playbook = drawTips(random, world.grid!.truth, playbookShare);
  return playTask(random, world, world.trainingTask([]), playbook, maxTurns);
}

export async function playTask(
  random: Random,
  world: World<AtlasTask>,
  task: AtlasTask,
  playbook: Map<string, string>,
  maxTurns = drawTurnLimit(random),
): Promise<AtlasPlay> {
  const { question, hops, chain } = task;
  const tools = world.tools(task);
  const memory: (Plan & { call: ToolCall })[] = [];
  const shown: Showing[] = [];

  let hop = 0;
  while (hop < hops.length && memory.length < maxTurns) {
    const tip = playbook.get(hops[hop]);
    let [person, relation, tool] = [chain[hop], hops[hop], tip ?? random.pick(SOURCES)];
    const plan = (): Plan => ({ subGoal: `${person}'s ${relation}`, tool });
    const prompt = withPlaybook(plannerPrompt({ question, tools }, memory), playbook);
    shown.push(showing('planner', prompt, formatPlan(plan()), tip ? 1 : SOURCES.length));

    const slip = random.uniform();
    if (slip < STRAY_SHARE / 2) relation = random.pick(world.grid!.rows);
    else if (slip < STRAY_SHARE)
      person = random.pick(random.uniform() < 0.5 ? chain.slice(0, hop + 1) : PEOPLE);
    else if (slip < STRAY_SHARE + BAD_CALL_SHARE) tool = '';
    // A lucky stray look-up could skip ahead along the chain, which no role could be expected to notice.
    if (chain.indexOf(person) > hop) person = chain[hop];

    const command = `${tool} ${relation} ${person}`.trim();
    shown.push(showing('executor', executorPrompt({ question, tools }, plan()), command));
    const call = await runCommand(tools, command);
    memory.push({ ...plan(), call });
    if (call.result === chain[hop + 1]) hop++;
    shown.push(
      showing(
        'verifier',
        verifierPrompt({ question, tools }, memory),
        hop === hops.length ? 'stop' : 'continue',
      ),
    );
  }
  return { shown, playbook, question, memory, answer: hop === hops.length ? chain[hop] : NO_RECORD };
}

export async function atlasEpisode(random: Random): Promise<Showing[]> {
  const { shown, question, memory, answer } = await playAtlas(random);
  return [...shown, showing('generator', generatorPrompt({ question, tools: [] }, memory), answer)];
}
