/** A recipe is a named choice of a workflow, a world and settings. */
import type { Averaging } from '../learning/objective';
import type { Move } from '../learning/tutors/demonstration';
import type { TutoredTurn } from '../learning/tutors/fromPassages';
import type { Workflow } from '../rollout/workflow';
import type { World } from '../worlds/world';
import type { RunSpec, Settings } from './spec';

/** A workflow, and the embedded model that was taught its roles. */
export interface Lineup {
  workflow: Workflow;
  pocket: string;
}

/** For a recipe whose built-in world can be made harder. */
export interface Levels {
  /** What `world.level=hard` changes. */
  hard: Partial<Settings>;
  /** On top of that, those that suit only Pocket's short words. */
  hardForPocket?: Partial<Settings>;
  /** In a question: as many as its Pocket was taught to read, and as many as the world can ask. */
  mostParts: Record<'pocket' | 'world', number>;
  /** Whether its facts are kept in sources, which can be unreliable. */
  hasSources?: boolean;
}

export interface Recipe extends Lineup {
  title: string;
  /** The method's name, where the title does not give it. */
  paper?: string;
  summary: string;
  averaging: Averaging;
  world(spec: RunSpec): World;
  levels?: Levels;
  usesTools: boolean;
  isSingleTurn?: boolean;
  /** The kinds of users' own problems that it can run. */
  takes?: ('tasks' | 'tasks with tools' | 'tasks with documents' | 'an environment' | 'a workflow')[];
  /** What differs from the defaults: on Pocket, on a pretrained model, and on top of that when a server plays every role. */
  settings: Partial<Settings>;
  pretrained: Partial<Settings>;
  served?: Partial<Settings>;
  /** On top of `pretrained`, on a remote engine, which has no masks and samples at temperature 1. */
  remote?: Partial<Settings>;
  /** Defaults that follow from other settings. `usual` has the defaults, and `given` the user's choices on top of them. */
  follow?(given: Settings, usual: Settings): Partial<Settings>;
  /** What plays in place of its own lineup, under some settings. */
  variant?(settings: Partial<Settings>): Partial<Lineup> | false;
  /** The reply that a warm-up shows for a turn. Without it, one context searches and answers. */
  tutor?(turn: TutoredTurn): Move | Promise<Move>;
}
