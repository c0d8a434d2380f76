/**
 * How Pocket is taught to cite, reflect, curate, rewrite and merge. Each reply follows from its prompt alone, and each
 * episode has tips of its own, so no secret is taught. Lists are of every length that a run can ask for, so that no way
 * of batching is favoured.
 */
import { EASY_SHARE } from '../../../pocket/demonstrate';
import { showing, type Showing } from '../../../pocket/showing';
import type { Prompt } from '../../../rollout/workflow';
import type { Random } from '../../../trace/random';
import { range } from '../../../trace/statistics';
import { NO_RECORD, RELATIONS, SOURCES } from '../../../worlds/atlas';
import { generatorPrompt, playAtlas, type AtlasPlay } from '../agent';
import {
  critiquePrompt,
  curatorPrompt,
  listOf,
  mergerPrompt,
  NOTHING,
  reviewPrompt,
  rewriterPrompt,
  underPlaybook,
  type Tip,
} from '../workflow/prompts';

export const MOST_LESSONS = 128;
export const MOST_DRAFTS = Math.floor(Math.sqrt(MOST_LESSONS));
const PLAYBOOK_SHARE = 0.75;
/** Of lessons and of drafts' lines. They are outvoted. */
const DISSENT_SHARE = 0.04;
const WARNING = 'not';

export const tipText = (relation: string, source: string): string => `${relation} @${source}`;
const relationIn = (text: string): string => text.split(' ')[0];
const numbered = (texts: string[]): Tip[] => texts.map((text, id) => ({ id, text }));

export const tipsIn = (playbook: Map<string, string>): Tip[] =>
  numbered([...playbook].map(([relation, source]) => tipText(relation, source)));

/** The generator's reply, and the reflections of ACE and of GEPA. */
export function aboutPlay({
  playbook,
  question,
  memory,
  answer,
}: AtlasPlay): Record<'answering' | 'review' | 'critique', Showing> {
  const tips = tipsIn(playbook);
  const lookUps = memory
    .filter(({ call }) => !call.failed)
    .map(({ call, tool }) => ({ text: tipText(call.arguments[0], tool), worked: call.result !== NO_RECORD }));
  const worked = new Map(lookUps.map((lookUp) => [lookUp.text, lookUp.worked]));
  const cited = [...worked.keys()].flatMap((text) => tips.find((tip) => tip.text === text) ?? []);
  const found = lookUps.find((each) => each.worked && !playbook.has(relationIn(each.text)))?.text ?? NOTHING;
  const misleading = cited.find(({ text }) => !worked.get(text));

  const attempt = { question, memory, answer, success: answer !== NO_RECORD };
  const used = cited.length ? ` Used: ${cited.map(({ text }) => text).join(' ')}` : '';
  const tags = cited.map(({ text }) => `${worked.get(text) ? 'helpful' : 'harmful'} ${text} `).join('');
  return {
    answering: showing(
      'generator',
      underPlaybook(tips, generatorPrompt({ question, tools: [] }, memory)),
      answer + used,
    ),
    review: showing('reflector', reviewPrompt(tips, attempt, cited), `${tags}Lesson: ${found}`),
    critique: showing(
      'reflector',
      critiquePrompt(tips, attempt),
      `Lesson: ${misleading ? `${WARNING} ${misleading.text}` : found}`,
    ),
  };
}

/** For each relation that has a tip among `texts`, the commonest one. */
function agreed(texts: string[]): string[] {
  const count = (text: string): number => texts.filter((each) => each === text).length;
  return RELATIONS.flatMap((relation) =>
    texts
      .filter((text) => relationIn(text) === relation)
      .sort((a, b) => count(b) - count(a))
      .slice(0, 1),
  );
}

/** Draws tips that mostly agree, as those from one world do. */
function tipDrawer(random: Random): (relation: string) => string {
  const usual = new Map(RELATIONS.map((relation) => [relation, random.pick(SOURCES)]));
  return (relation) =>
    tipText(relation, random.uniform() < DISSENT_SHARE ? random.pick(SOURCES) : usual.get(relation)!);
}

const someRelations = (random: Random, least = 0): string[] =>
  random.shuffled(RELATIONS).slice(0, random.integer(least, RELATIONS.length));

export function listing(role: string, prompt: Prompt, lines: string[]): Showing {
  return { role, prompt: prompt.terse, reply: listOf(lines), chance: 1 };
}

function update(random: Random, isRewrite: boolean): Showing {
  const draw = tipDrawer(random);
  const held = someRelations(random).map(draw);
  const topics = someRelations(random, 1);
  const warnings = isRewrite ? held.filter(() => random.uniform() < 0.2) : [];
  const emptyShare = random.uniform();
  const lessons = range(Math.round(MOST_LESSONS ** random.uniform())).map(() => {
    if (random.uniform() < emptyShare) return NOTHING;
    if (warnings.length && random.uniform() < 0.3) return `${WARNING} ${random.pick(warnings)}`;
    // Squaring makes some topics rare.
    return draw(topics[Math.floor(topics.length * random.uniform() ** 2)]);
  });

  const fresh = agreed(lessons).filter((text) => !held.map(relationIn).includes(relationIn(text)));
  if (!isRewrite) return listing('curator', curatorPrompt(numbered(held), lessons), fresh);
  const kept = held.filter((text) => !lessons.includes(`${WARNING} ${text}`));
  return listing('rewriter', rewriterPrompt(numbered(held), lessons), agreed([...kept, ...fresh]));
}

function merge(random: Random): Showing {
  const draw = tipDrawer(random);
  const shares = new Map(someRelations(random, 1).map((relation) => [relation, random.uniform()]));
  const drafts = range(random.integer(1, MOST_DRAFTS)).map(() =>
    RELATIONS.filter((relation) => random.uniform() < (shares.get(relation) ?? 0)).map(draw),
  );
  return listing('merger', mergerPrompt('', drafts), agreed(drafts.flat()));
}

/** Every plan, and a share of the executor's and the verifier's replies, which are soon learnt. */
export const worthShowing = (random: Random, { shown }: AtlasPlay): Showing[] =>
  shown.filter(({ role }) => role === 'planner' || random.uniform() < EASY_SHARE);

export async function playbookEpisode(random: Random): Promise<Showing[]> {
  const play = await playAtlas(random, PLAYBOOK_SHARE);
  return [
    ...worthShowing(random, play),
    ...Object.values(aboutPlay(play)),
    update(random, false),
    update(random, true),
    merge(random),
  ];
}
