/** What a method adds to the page. It is the default export of `view/index.ts` in its folder, and every part is optional. */
import type { ComponentType } from 'react';
import type { Method } from '../../run/method';
import { methodOf } from '../../run/registry';
import type { RunSpec, Settings } from '../../run/spec';
import type { Session } from '../../trace/records';
import { Refusal } from '../../trace/refusal';
import type { ShownStep } from '../worker/shownStep';
import type { GivenColumn } from './columnNames';
import type { RunState } from './runState';
import { useRun } from './runStore';

export type Titled = [title: string, panel: ComponentType];

export interface MethodView {
  /** Fetches its panels. A run is shown only once they have arrived. */
  load?(): Promise<void>;
  /** In place of the Training page's usual ones. */
  panels?(run: RunState): Partial<Record<'learnt' | 'group' | 'board' | 'inspector', Titled>>;
  /** Its tabs of curves, in order. */
  curves?: Record<string, ComponentType | 'usual'>;
  /** A page, more tabs under Model, and a part of the sidebar. */
  Experiments?: ComponentType;
  modelTabs?: Record<string, ComponentType<{ onChosen(): void }>>;
  Status?: ComponentType;

  /** The telling words of a session, for its tile, and the roles whose tiles may be too narrow for any. */
  caption?(session: Session): string | undefined;
  briefRoles?: string[];
  /** How the run stands, while that is not the usual story, and what the settings have changed of the paper. */
  progress?(run: RunState): string | undefined;
  variations?(run: RunState): (string | false)[];
  /** What its KL is measured from, if not the untrained model. */
  reference?: string;
  /** What a question may mention, by heading. */
  vocabulary?(run: RunState): Record<string, readonly string[]>;

  /** For credit that no estimator gives: its column in the lab, and the roles whose rewards are not compared with the group's. */
  credit?: { column: GivenColumn; rolesApart?: string[] };
  /** What a loss with an advantage for each token is weighted by, and whose it is. */
  tokenWeight?: { of(settings: Settings): number; roles: string };

  /** How many parts a step's replay has, if it is not played session by session. */
  replayParts?: number;
  /** Things in its panels that a link can select. */
  focus?: { names: RegExp; examples: string; find(name: string, trace: ShownStep, run: RunState): unknown };
  /** What the run depends on and no link can hold. */
  leftOut?(run: RunState): string | false;
  /** What a lesson can point at in its panels. */
  targets?: Record<string, { selector: string; name: string }>;
}

/** `src/methods/views.ts` fills it. */
export const VIEWS = new Map<Method, MethodView>();

const PLAIN: MethodView = {};

export const viewOf = (run: Pick<RunSpec, 'recipe'>): MethodView => VIEWS.get(methodOf(run)) ?? PLAIN;

export const USUAL_CURVES = { Learning: 'usual', Sessions: 'usual', Diagnostics: 'usual' } as const;

/** Those of every method. */
export const curveTabs = (): string[] =>
  Object.keys(Object.assign({}, USUAL_CURVES, ...[...VIEWS.values()].map(({ curves }) => curves)));

export const shownView = (): MethodView => viewOf(useRun.getState());
export const useMethodView = (): MethodView => useRun(viewOf);

export async function loadPanels(run: Pick<RunSpec, 'recipe'>): Promise<void> {
  await viewOf(run)
    .load?.()
    .catch(() => {
      throw new Refusal('its panels did not load. Check the connection, and reload.');
    });
}
