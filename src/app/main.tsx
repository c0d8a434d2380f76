import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import '../methods/views';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { openAddress } from './links/addressBar';
import { takeDropsAnywhere } from './own/drops';
import { App } from './shell/App';
import { restoreTheme } from './shell/theme';
import { endOnSignal } from './start/ending';
import { saveWhenLeaving } from './state/autosave';
import { askWhenLeaving } from './state/leaving';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/header.css';
import './styles/sidebar.css';
import './styles/timeline.css';
import './styles/curves.css';
import './styles/rollouts.css';
import './styles/inspector.css';
import './styles/tree.css';
import '../methods/styles';
import './styles/lab.css';
import './styles/measure.css';
import './styles/whatIf.css';
import './styles/compare.css';
import './styles/dialogs.css';
import './styles/labImports.css';
import './styles/ask.css';
import './styles/speed.css';
import './styles/own.css';
import './styles/answers.css';
import './styles/lessons.css';
import './styles/sharing.css';
import './styles/showcase.css';
import './styles/offline.css';
import './styles/welcome.css';

restoreTheme();
saveWhenLeaving();
askWhenLeaving();
takeDropsAnywhere();
endOnSignal();
openAddress();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
