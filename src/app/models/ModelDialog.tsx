import { useState, type ReactNode } from 'react';
import { methodOf } from '../../run/registry';
import { useMethodView, type MethodView } from '../state/methodViews';
import { useRun } from '../state/runStore';
import { closeDialog } from '../state/viewStore';
import { Dialog } from '../ui/Dialog';
import { EngineForm } from './EngineForm';
import { ModelPicker } from './ModelPicker';
import { ServerForm } from './ServerForm';
import { TeacherPicker } from './TeacherPicker';

const TABS = { 'In this tab': ModelPicker, 'On a server': ServerForm, 'On a cluster': EngineForm };

export function ModelDialog(): ReactNode {
  const [tab, setTab] = useState('In this tab');
  const canBeTaught = useRun((run) => !methodOf(run).learnsFrom);
  const offered: NonNullable<MethodView['modelTabs']> = {
    ...TABS,
    ...(canBeTaught && { Teacher: TeacherPicker }),
    ...useMethodView().modelTabs,
  };
  const tabs = Object.keys(offered);
  const Content = offered[tab] ?? ModelPicker;
  return (
    <Dialog title="Models" className="tall" onClose={closeDialog}>
      <div className="segments" role="group" aria-label="Where">
        {tabs.map((each) => (
          <button key={each} aria-pressed={each === tab} onClick={() => setTab(each)}>
            {each}
          </button>
        ))}
      </div>
      <Content onChosen={closeDialog} />
    </Dialog>
  );
}
