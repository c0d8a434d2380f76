import { Keyboard, X } from 'lucide-react';
import { useEffect, useLayoutEffect, type ReactNode } from 'react';
import { partAt, useLesson } from '../lessons/lessonStore';
import { ThemeButton, Transport } from '../shell/Header';
import { Showcase } from '../shell/Showcase';
import { useRunTitle } from '../shell/useRunTitle';
import { PANEL_NAMES, useView, type PanelName } from '../state/viewStore';
import { usePanelTitles } from '../training/panels';
import { panelsFor, useLessonFitted, useLessonsPanelInSight } from './fitting';
import { listenForKeys } from './keys';
import { leavePresenter, showPanels, SOLO_PANELS, usePresenter } from './presenterStore';

function PanelPicker(): ReactNode {
  const solo = usePresenter((presenter) => presenter.solo);
  const titles = usePanelTitles();
  return (
    <select
      aria-label="Panels shown"
      value={solo ?? ''}
      onChange={({ target }) => showPanels((target.value as PanelName) || undefined)}
    >
      <option value="">All panels</option>
      {SOLO_PANELS.map((name) => (
        <option key={name} value={name}>
          {titles[name]}
        </option>
      ))}
    </select>
  );
}

export function Presenter(): ReactNode {
  const { solo, scale } = usePresenter();
  useEffect(listenForKeys, []);
  const place = useLesson((lesson) => lesson.place);
  useLessonsPanelInSight();
  useLessonFitted();
  // Everything is sized in rem, so it is the root that must grow.
  useLayoutEffect(() => document.documentElement.style.setProperty('--type-scale', String(scale)), [scale]);
  return (
    <Showcase
      className="presenter"
      panels={solo ? ['lesson', solo, 'timeline'] : place ? panelsFor(partAt(place)) : PANEL_NAMES}
    >
      <h1>{useRunTitle()}</h1>
      <Transport />
      <PanelPicker />
      <ThemeButton />
      <button
        className="icon"
        aria-label="Keys"
        title="Keys (?)"
        onClick={() => useView.setState({ dialog: 'keys' })}
      >
        <Keyboard size={16} />
      </button>
      <button
        className="icon"
        aria-label="Leave presenter mode"
        title="Leave presenter mode (Esc)"
        onClick={leavePresenter}
      >
        <X size={16} />
      </button>
    </Showcase>
  );
}
