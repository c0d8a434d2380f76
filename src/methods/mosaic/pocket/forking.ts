/** Hands any number of the open parts to subagents, or with none asks for the first itself. Any source will do. */
import { answerWith, demonstrate, EASY_SHARE, LIMITS } from '../../../pocket/demonstrate';
import { drawTips, lookUp, tipsOf } from '../../../pocket/tips';
import type { Voice } from '../../../rollout/voice';
import type { Random } from '../../../trace/random';
import type { Session } from '../../../trace/records';
import { NO_RECORD, PEOPLE } from '../../../worlds/atlas';
import { errands, partOf, type Part } from '../errands';
import { FORK, forking } from '../forking';

function nameFound({ turns }: Session, part: Part): string | undefined {
  const results = turns.map(({ toolCall }) => toolCall!.result).join('\n');
  return new RegExp(`\\b${partOf(part)} ([A-Z]\\w+)`).exec(results)?.[1];
}

export async function forkingEpisode(random: Random, voice: Voice): Promise<Session[]> {
  const seed = `demonstration ${random.uniform()}`;
  // Here the sources differ by relation, so that no habit of keeping to one is taught.
  const world = errands(seed, { isScattered: true });
  const task = world.trainingTask([]);
  const parts: Part[] = task.wanted;
  const maxTurns = random.uniform() < 0.7 ? 2 : random.integer(1, 4);
  const limits = { ...LIMITS, maxTurns, subagentTurns: maxTurns };
  const playbook = drawTips(random, world.grid!.truth);

  const scene = { workflow: forking, voice, limits, question: task.question, tools: world.tools(task) };
  const shown = await demonstrate(scene, tipsOf(playbook), (session, mustAnswer) => {
    if (session.type === 'subagent') {
      const part = parts.find((each) => partOf(each) === session.state)!;
      const name = nameFound(session, part);
      if (mustAnswer) return [name ?? NO_RECORD, 1];
      return name ? [`Answer: ${name}`, 1] : lookUp(random, playbook, part);
    }
    const names = parts.map((part) => nameFound(session, part));
    const open = parts.filter((_, index) => !names[index]);
    if (mustAnswer || open.length === 0) return answerWith(random, names, PEOPLE, mustAnswer);
    const handed = open.slice(0, random.integer(0, open.length)).map(partOf);
    const [reply, choices] = handed.length
      ? [`${FORK} ${handed.join(', ')}`, 1]
      : lookUp(random, playbook, open[0]);
    return [reply, choices * (open.length + 1)];
  });
  return shown.filter(({ type }) => type !== 'subagent' || random.uniform() < EASY_SHARE);
}
