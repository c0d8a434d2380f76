import { LESSON_NAMES } from '../../methods/lessons';
import { RECIPES } from '../../run/registry';
import { isRunOf } from '../lessons/lessonStore';
import type { RunState } from '../state/runState';
import { useRun } from '../state/runStore';

const isBroken = (run: RunState): boolean => LESSON_NAMES.some((lesson) => isRunOf(run, lesson, true));

function titleOf(run: RunState): string {
  const { recipe, settings, recording } = run;
  const harm = isBroken(run) ? 'broken on purpose' : settings['credit.shuffleRewards'] && 'rewards shuffled';
  return [RECIPES[recipe].title, `seed ${settings.seed}`, harm, recording && 'recorded']
    .filter(Boolean)
    .join(', ');
}

/** Names the run where its settings are out of sight. It never lets a recording pass for live, or a broken run for sound. */
export const useRunTitle = (): string => useRun(titleOf);
