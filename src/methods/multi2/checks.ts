/** What a Multi2 run refuses. */
import { refusePluginEstimator } from '../../run/checks';
import type { RunSpec } from '../../run/spec';
import { Refusal } from '../../trace/refusal';
import { craftingWorld, divisionOf } from './course';
import type { CraftingWorld } from './world/world';

export function checkMulti2(spec: RunSpec): void {
  const { recipe, settings } = spec;
  refusePluginEstimator(spec);
  if (settings['warmup.steps'] > 0)
    throw new Refusal(`${recipe} has supervised stages of its own. Set multi2.warmUpSteps.`);
  if (settings['train.mode'] !== 'lora')
    throw new Refusal('multi2-craft keeps its backbone frozen, so train.mode must be lora.');
  if (settings['train.method'] !== 'rl')
    throw new Refusal(
      'multi2-craft has stages of its own, so train.method must be rl. For supervised learning alone, set multi2.lastStage=warm-up.',
    );
  if (settings['credit.shuffleRewards'])
    throw new Refusal(
      'multi2-craft compares no rollouts in a group, so shuffling their rewards would control for nothing.',
    );
  if (settings['multi2.swapped'] && settings['multi2.shape'] === 'flat')
    throw new Refusal('a flat agent has one role, so multi2.swapped has nothing to swap.');
}

/** Refuses imported rows that this run would ignore, or that would spoil its held-out goals. */
function checkData({ settings, data }: RunSpec, { goals }: CraftingWorld): void {
  const { supervised, reinforced } = divisionOf(settings);
  const training = new Set(goals.training);
  for (const [kind, wanted] of [
    ['demonstrations', supervised],
    ['transitions', reinforced],
  ] as const) {
    for (const { role, goal } of data?.[kind] ?? []) {
      if (role !== wanted)
        throw new Refusal(
          `the data set has ${kind} of ${role}, and this run takes ${wanted ? `those of ${wanted}` : 'none'}.`,
        );
      if (!training.has(goal))
        throw new Refusal(
          `the data set has the goal "${goal}", which ${goals.lengths.has(goal) ? 'this run holds out' : "is not in this run's recipe book"}.`,
        );
    }
  }
}

export function checkBookSuits({ book }: RunSpec, isPocket: boolean): void {
  if (book && isPocket)
    throw new Refusal(`Pocket knows only our own book's items. For ${book.name}, choose a pretrained model.`);
}

/** Refuses a book or a data set that this run cannot use. */
export function checkedCraftingWorld(spec: RunSpec): CraftingWorld {
  const world = craftingWorld(spec.settings.seed, spec.settings, spec.book?.recipes);
  checkData(spec, world);
  return world;
}
