import { BY_ROLE } from '../../../app/state/columnNames';
import type { MethodView, Titled } from '../../../app/state/methodViews';
import { actionsOf } from '../../../app/training/caption';
import { lazyPanels } from '../../../app/ui/lazyPanels';
import { lastTeacherStep } from '../../../run/teacher';
import { percent } from '../../../trace/units';
import { PEOPLE } from '../../../worlds/atlas';
import { isTaught } from '../settings';
import { ANSWERER } from '../workflow/answerer';
import { SEARCHER, summaryOf } from '../workflow/searcher';
import { LEADER } from '../workflow/team';
import { TOPICS } from '../world';

const { load, panel } = lazyPanels(() => import('./panels'));

const PANELS: Record<string, Titled> = { board: ['Team', panel('TeamBoard')] };

export default {
  load,
  panels: () => PANELS,
  curves: { Learning: 'usual', Team: panel('TeamCurves'), Diagnostics: 'usual' },
  caption(session) {
    const { role, turns } = session;
    if (role === LEADER) return actionsOf(turns.filter((turn) => turn.toolCall)) || undefined;
    return role === SEARCHER ? summaryOf(session) : undefined;
  },
  briefRoles: [ANSWERER],
  progress(run) {
    const last = run.evaluations.at(-1)!;
    if (!last.teacher || run.steps.length > lastTeacherStep(run)) return undefined;
    const from = run.evaluations.find(({ teacher }) => teacher)!.teacher!.success;
    return `Stage one: the teacher has gone from ${percent(from)} to ${percent(last.teacher.success)}. The team waits at ${percent(last.success)}.`;
  },
  variations: (run) => [!isTaught(run) && 'The cascade now plays alone, and teaches nobody.'],
  vocabulary: () => ({ Relations: TOPICS, People: PEOPLE }),
  credit: { column: BY_ROLE, rolesApart: [ANSWERER] },
  tokenWeight: { of: (settings) => settings['team.searcherWeight'], roles: 'searchers' },
  targets: { board: { selector: '.panel.team', name: 'the selected rollout' } },
} satisfies MethodView;
