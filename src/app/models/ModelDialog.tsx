import { useState, type ReactNode } from 'react';
import { Dialog } from '../panels/Dialog';
import { closeDialog } from '../state/viewStore';
import { ModelPicker } from './ModelPicker';
import { ServerForm } from './ServerForm';

const TABS = { 'In this tab': ModelPicker, 'On a server': ServerForm };
type Tab = keyof typeof TABS;

export function ModelDialog(): ReactNode {
  const [tab, setTab] = useState<Tab>('In this tab');
  const Content = TABS[tab];
  return (
    <Dialog title="Models" className="tall" onClose={closeDialog}>
      <div className="segments" role="group" aria-label="Where">
        {(Object.keys(TABS) as Tab[]).map((each) => (
          <button key={each} aria-pressed={each === tab} onClick={() => setTab(each)}>
            {each}
          </button>
        ))}
      </div>
      <Content onChosen={closeDialog} />
    </Dialog>
  );
}
