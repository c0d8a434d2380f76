/**
 * The Pocket of the hard level reads a playbook of up to 64 lines. Its curator is shown one lesson at a time, as in a
 * sequential run, so whatever it does with a batch is untaught. Its merger is shown drafts of every length.
 */
import { commonLength } from '../../../engine/packing';
import type { Sequence } from '../../../engine/scorer';
import { ReplyCurriculum } from '../../../pocket/curriculum';
import type { Showing } from '../../../pocket/showing';
import { drawTips } from '../../../pocket/tips';
import type { Random } from '../../../trace/random';
import { range, sum } from '../../../trace/statistics';
import { atlas, SOURCES } from '../../../worlds/atlas';
import { playTask } from '../agent';
import { MANY_RELATIONS } from '../manyRelations';
import { curatorPrompt, mergerPrompt, NOTHING } from '../workflow/prompts';
import { aboutPlay, listing, MOST_DRAFTS, tipsIn, tipText, worthShowing } from './demonstrator';

/** They share one playbook, which the engine reads once. */
const TASKS_AN_EPISODE = 4;
const MERGES_AN_EPISODE = 2;
const PLAYBOOK_SHARE = 0.9;
const EMPTY_SHARE = 0.2;
/** A batch of 100 gives each group 20 reflections. */
const LONGEST_DRAFT = 20;

function curation(random: Random, playbook: Map<string, string>): Showing {
  const relation = random.pick(MANY_RELATIONS);
  const lesson = random.uniform() < EMPTY_SHARE ? NOTHING : tipText(relation, random.pick(SOURCES));
  const isNew = lesson !== NOTHING && !playbook.has(relation);
  return listing('curator', curatorPrompt(tipsIn(playbook), [lesson]), isNew ? [lesson] : []);
}

function merge(random: Random): Showing {
  const lines = MANY_RELATIONS.map((relation) => tipText(relation, random.pick(SOURCES)));
  const [longest, count] = [Math.round(LONGEST_DRAFT ** random.uniform()), random.integer(1, MOST_DRAFTS)];
  // Drafts come from copies of the same reflections, so they overlap.
  const pool = random.shuffled(lines).slice(0, random.integer(longest, longest * count));
  const drafts = range(count).map(() => random.shuffled(pool).slice(0, random.integer(0, longest)));
  return listing('merger', mergerPrompt('', drafts), [...new Set(drafts.flat())]);
}

export async function largeEpisode(random: Random): Promise<Showing[]> {
  const world = atlas(`demonstration ${random.uniform()}`, { relations: MANY_RELATIONS });
  const playbook = drawTips(random, world.grid!.truth, PLAYBOOK_SHARE, MANY_RELATIONS);
  const shown = range(MERGES_AN_EPISODE).map(() => merge(random));
  for (const index of range(TASKS_AN_EPISODE)) {
    const play = await playTask(random, world, world.trainingTask([index]), playbook);
    const { answering, review } = aboutPlay(play);
    shown.push(...worthShowing(random, play), answering, review, curation(random, playbook));
  }
  return shown;
}

/** If each prompt were charged for its playbook, a batch would hold hardly any replies. */
export class SharedPlaybookCurriculum extends ReplyCurriculum {
  protected override tokensIn(sequences: Sequence[]): number {
    const sharedWithEarlier = sequences.map(({ ids }, at) =>
      Math.max(0, ...sequences.slice(0, at).map((earlier) => commonLength(ids, earlier.ids))),
    );
    return super.tokensIn(sequences) - sum(sharedWithEarlier);
  }
}
