import type { MethodView, Titled } from '../../../app/state/methodViews';
import { lazyPanels } from '../../../app/ui/lazyPanels';
import { PEOPLE } from '../../../worlds/atlas';
import { relationsAt } from '../manyRelations';
import { FOCUS_NAME, focusNamed } from './focusNames';

const { load, panel } = lazyPanels(() => import('./panels'));

const PANELS: Record<string, Titled> = {
  group: ['Flow', panel('FlowPanel')],
  board: ['Playbook', panel('Notebook')],
  inspector: ['Inspector', panel('RoundInspector')],
};

export default {
  load,
  panels: () => PANELS,
  curves: {
    Learning: panel('PlaybookCurves'),
    Cost: panel('CostCurves'),
    Controller: panel('ControllerCurves'),
  },
  Experiments: panel('Experiments'),
  Status: panel('Spending'),
  vocabulary: ({ settings }) => ({ Relations: relationsAt(settings), People: PEOPLE }),
  // Map, reduce and merge.
  replayParts: 3,
  focus: {
    names: FOCUS_NAME,
    examples: 'reflection-3, proposal-1, merge, line-2 or candidate-4',
    find: focusNamed,
  },
  leftOut: ({ steps }) =>
    steps.some(({ combee }) => combee?.isTrial) && 'the timings that chose the batch size',
  targets: {
    flow: { selector: '.panel.flow-panel', name: 'the flow of reflections' },
    playbook: { selector: '.panel.playbook', name: 'the playbook' },
  },
} satisfies MethodView;
