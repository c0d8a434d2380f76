import { createElement, type ReactNode } from 'react';
import { Embed } from '../embed/Embed';
import { LinkNotice } from '../links/LinkNotice';
import { KeysDialog } from '../presenter/KeysDialog';
import { Presenter } from '../presenter/Presenter';
import { useIsFirstView } from '../start/firstView';
import { Welcome } from '../start/Welcome';
import { useView } from '../state/viewStore';
import { Dialog } from '../ui/Dialog';
import { onDemand } from '../ui/onDemand';
import { Header } from './Header';
import { Errors } from './Notices';
import { PageBar } from './PageBar';
import { PageNotices } from './PageNotices';
import { Stage } from './pages';
import { Sidebar } from './Sidebar';

const inDialog = (content: ReactNode): ReactNode =>
  content && (
    <Dialog title="Not loaded" onClose={() => useView.setState({ dialog: undefined, editing: false })}>
      {content}
    </Dialog>
  );

const WhatIf = onDemand(async () => (await import('../lab/WhatIfDialog')).WhatIfDialog, inDialog);
const DIALOGS = {
  model: onDemand(async () => (await import('../models/ModelDialog')).ModelDialog, inDialog),
  runs: onDemand(async () => (await import('../runs/RunsDialog')).RunsDialog, inDialog),
  share: onDemand(async () => (await import('../links/ShareDialog')).ShareDialog, inDialog),
  keys: KeysDialog,
};

/** It moves the focus itself, since the address's fragment is taken by the link. */
function skipToStage(): void {
  const stage = document.querySelector('main')!;
  stage.tabIndex = -1;
  stage.focus();
}

function Workbench(): ReactNode {
  const isFirstView = useIsFirstView();
  return (
    <div className={`app ${isFirstView ? 'at-first' : ''}`}>
      <button className="skip" onClick={skipToStage}>
        Skip to the panels
      </button>
      <Header isBrief={isFirstView} />
      <PageBar />
      <Errors />
      {!isFirstView && <Sidebar />}
      {isFirstView ? <Welcome /> : <Stage />}
    </div>
  );
}

export function App(): ReactNode {
  const embedded = useView((view) => view.embedded);
  const isPresenting = useView((view) => view.isPresenting);
  const isEditing = useView((view) => view.editing);
  const dialog = useView((view) => view.dialog);
  return (
    <>
      {embedded ? <Embed panels={embedded} /> : isPresenting ? <Presenter /> : <Workbench />}
      <LinkNotice />
      <PageNotices />
      {isEditing && <WhatIf />}
      {dialog && createElement(DIALOGS[dialog])}
    </>
  );
}
