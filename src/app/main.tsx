import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './App';
import { reset } from './state/controller';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/curves.css';
import './styles/rollouts.css';
import './styles/inspector.css';
import './styles/tree.css';
import './styles/lab.css';
import './styles/compare.css';

reset();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
