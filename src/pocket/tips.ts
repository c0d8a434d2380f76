/** Tips at the top of a prompt. Pocket is taught to obey them, which is how it comes to attend to the relation. */
import type { Random } from '../trace/random';
import { RELATIONS, SOURCES } from '../worlds/atlas';
import type { Choice } from './demonstrate';

/** Of episodes. */
const TIP_SHARE = 0.4;
const TRUE_TIP_SHARE = 0.8;

/** A source for some of the relations. A tip may be wrong, and is obeyed all the same. */
export function drawTips(
  random: Random,
  truth: number[],
  share = TIP_SHARE,
  relations = RELATIONS,
): Map<string, string> {
  const count = random.uniform() < share ? random.integer(1, relations.length) : 0;
  const tips = relations.map((relation, index): [string, string] => {
    return [relation, random.uniform() < TRUE_TIP_SHARE ? SOURCES[truth[index]] : random.pick(SOURCES)];
  });
  return new Map(random.shuffled(tips).slice(0, count));
}

export function tipsOf(drawn: Map<string, string>): string {
  const tips = [...drawn].map(([relation, source]) => ` ${relation} @${source}`).join('');
  return tips && `Tips:${tips}\n`;
}

/** A plan and then its command. The source comes straight after the relation, which is its cue. */
export function lookUp(
  random: Random,
  tips: Map<string, string>,
  part: { person: string; relation: string },
): Choice {
  const tip = tips.get(part.relation);
  const tool = tip ?? random.pick(SOURCES);

  return [
    `${part.person}'s ${part.relation} @${tool}, ${tool} ${part.relation} ${part.person}`,
    tip ? 1 : SOURCES.length,
  ];
}
