/** How the presenter has arranged the screen. */
import { create } from 'zustand';
import { useView, type PanelName } from '../state/viewStore';

/** Those that can be shown alone, in the order of their number keys. */
export const SOLO_PANELS = ['curves', 'learnt', 'group', 'board', 'inspector'] as const satisfies PanelName[];

/** Times the size of type that suits the screen. */
const SCALES = { least: 0.7, most: 1.3, stride: 0.1 };

interface PresenterState {
  solo?: PanelName;
  scale: number;
}

export const usePresenter = create<PresenterState>(() => ({ scale: 1 }));

/** With no name, all of them. */
export function showPanels(solo?: PanelName): void {
  usePresenter.setState({ solo });
  useView.setState({ page: 'Training' });
}

export function resizeType(by: 1 | -1): void {
  const wanted = usePresenter.getState().scale + by * SCALES.stride;
  usePresenter.setState({ scale: Math.min(SCALES.most, Math.max(SCALES.least, wanted)) });
}

export function leavePresenter(): void {
  if (document.fullscreenElement) void document.exitFullscreen();
  usePresenter.setState({ solo: undefined });
  useView.setState({ isPresenting: false });
}
