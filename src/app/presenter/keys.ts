/** Presenter mode's keys. The list that the user sees is made from the same table. */
import { leaveLesson, moveInLesson, partAt, useLesson } from '../lessons/lessonStore';
import { nextTheme } from '../shell/theme';
import { pause, play } from '../state/controller';
import { moveInTimeline } from '../state/following';
import { isFinished } from '../state/runState';
import { useRun } from '../state/runStore';
import { showTrace, useView } from '../state/viewStore';
import { leavePresenter, resizeType, showPanels, SOLO_PANELS, usePresenter } from './presenterStore';

interface Shortcut {
  /** As they are printed on a keyboard. */
  caps: string[];
  does: string;
  /** By `KeyboardEvent.key`, in lower case. */
  actions: Record<string, () => void>;
}

function move(by: 1 | -1): void {
  const [{ place, isOpening }, run] = [useLesson.getState(), useRun.getState()];
  if (!place) return moveInTimeline(by);
  // A clicker has no key for Play.
  const isUnplayed = !isOpening && run.status === 'paused' && !isFinished(run);
  if (by > 0 && partAt(place).experiment && isUnplayed) return play();
  // The next part may point at any panel.
  usePresenter.setState({ solo: undefined });
  moveInLesson(by);
}

function playOrPause(): void {
  const run = useRun.getState();
  if (run.status === 'playing') pause();
  else if (run.status !== 'failed' && !isFinished(run)) play();
}

function nextGroup(): void {
  const { trace, group } = useView.getState();
  if (trace) showTrace(trace, false, (group + 1) % trace.groups.length);
}

/** An iPhone has no such call, and a frame may be refused it. */
function toggleFullScreen(): void {
  if (document.fullscreenElement) void document.exitFullscreen();
  else if (document.fullscreenEnabled) void document.documentElement.requestFullscreen();
}

export const SHORTCUTS: Shortcut[] = [
  {
    caps: ['←', '→'],
    does: 'The part of the lesson before or after. Outside a lesson, the step',
    actions: { arrowleft: () => move(-1), arrowright: () => move(1) },
  },
  {
    caps: ['Page Up', 'Page Down'],
    does: 'The same, as a clicker sends them',
    actions: { pageup: () => move(-1), pagedown: () => move(1) },
  },
  { caps: ['Space', 'P'], does: 'Play or pause', actions: { ' ': playOrPause, p: playOrPause } },
  {
    caps: [',', '.'],
    does: 'The step before or after',
    actions: { ',': () => moveInTimeline(-1), '.': () => moveInTimeline(1) },
  },
  { caps: ['G'], does: 'The step’s next group', actions: { g: nextGroup } },
  {
    caps: SOLO_PANELS.map((_, at) => String(at + 1)),
    does: 'One panel alone',
    actions: Object.fromEntries(SOLO_PANELS.map((name, at) => [at + 1, () => showPanels(name)])),
  },
  { caps: ['0'], does: 'All panels', actions: { 0: () => showPanels() } },
  {
    caps: ['−', '+'],
    does: 'Smaller or larger type',
    actions: { '-': () => resizeType(-1), '+': () => resizeType(1), '=': () => resizeType(1) },
  },
  { caps: ['L'], does: 'The list of lessons', actions: { l: leaveLesson } },
  { caps: ['T'], does: 'The next theme', actions: { t: nextTheme } },
  { caps: ['F'], does: 'Full screen', actions: { f: toggleFullScreen } },
  { caps: ['?'], does: 'This list', actions: { '?': () => useView.setState({ dialog: 'keys' }) } },
  { caps: ['Esc'], does: 'Leave presenter mode', actions: { escape: leavePresenter } },
];

const ACTIONS = new Map(SHORTCUTS.flatMap(({ actions }) => Object.entries(actions)));

/** A clicker goes on working whatever was last clicked, but a control keeps the keys that work it. */
function isTaken({ key, target }: KeyboardEvent): boolean {
  const isIn = (selector: string): boolean => target instanceof Element && !!target.closest(selector);
  if (document.querySelector('dialog[open]')) return true;
  // Escape closes a tooltip first.
  if (key === 'Escape' && document.querySelector('[role="tooltip"]')) return true;
  if (isIn('textarea, input:not([type="range"], [type="radio"], [type="checkbox"])')) return true;
  return key === ' '
    ? isIn('button, input, select, summary')
    : key.startsWith('Arrow') && isIn('input[type="range"]');
}

/** Returns what stops it. */
export function listenForKeys(): () => void {
  function take(event: KeyboardEvent): void {
    const action = ACTIONS.get(event.key.toLowerCase());
    const isBrowsers = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || isBrowsers || event.defaultPrevented || isTaken(event)) return;
    event.preventDefault();
    action();
  }
  addEventListener('keydown', take);
  return () => removeEventListener('keydown', take);
}
