/** The address follows the page, and the page follows the address. */
import { z } from 'zod';
import { useLesson } from '../lessons/lessonStore';
import { wantFirstView } from '../start/firstView';
import { trySaving } from '../state/autosave';
import { useRun } from '../state/runStore';
import { openFirstRun, savedRunOfTab } from '../state/savedRuns';
import { setServer, useServer } from '../state/serverStore';
import { useView } from '../state/viewStore';
import { recall, remember } from '../storage/tabMemory';
import { keptStep } from './catchUp';
import { currentLink, watchLink } from './current';
import { fragmentOf } from './format';
import { beginVisit, hasMoved, isOwnEntry, returnToEntry, writeHistory } from './history';
import type { Link } from './link';
import { isPending, useLink } from './linkStore';
import { openLink, readLink, showPageOf, untilOpened } from './open';
import { showSelection } from './selection';

/** Safari refuses more than 100 changes of address in 30 seconds. */
const WRITE_MS = 400;

/** The tab's latest address, by which a reload is told from a link. `isShown` is false until the page gets there. */
const ADDRESS = 'address';
const addressSchema = z.object({
  fragment: z.string(),
  isShown: z.boolean(),
  wasFollowing: z.boolean().optional(),
});

const fragmentIn = (address: string): string => new URL(address).hash.slice(1);
const isEmbedding = (fragment: string): boolean => /(^|&)embed=/.test(fragment);

/** A reload asks for the address of the moment when it began, and the old page may write a newer one meanwhile. */
function firstFragment(): string {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const last = navigation?.type === 'reload' ? recall(ADDRESS, addressSchema) : undefined;
  const asked = fragmentIn(location.href);
  return last?.isShown && !isEmbedding(asked) ? last.fragment : asked;
}

function keepAddressCurrent(): void {
  let timer: number | undefined;
  function write(): void {
    clearTimeout(timer);
    timer = undefined;
    if (isPending(useLink.getState()) || useLesson.getState().isOpening) return;
    // While a run loads, the store has its settings and not yet its changes.
    if (!useRun.getState().traces.length) return writeHistory();
    const fragment = fragmentOf(currentLink());
    writeHistory(`#${fragment}`);
    remember(ADDRESS, { fragment, isShown: true, wasFollowing: useView.getState().following });
  }
  function schedule(): void {
    timer ??= window.setTimeout(write, WRITE_MS);
    // Back may be pressed at once.
    if (hasMoved()) queueMicrotask(write);
  }
  addEventListener('popstate', () => isOwnEntry() && (returnToEntry(), schedule()));
  if (!location.hash) writeHistory();
  watchLink(schedule);
  useLink.subscribe(schedule);
}

/** It trains nothing. The run is as it was saved, which may be some steps short of the address. */
async function returnTo(link: Link): Promise<void> {
  useLink.setState({ isOpening: true });
  showPageOf(link);
  await openFirstRun();
  const trace = (await untilOpened()) && link.selection && keptStep(link.selection.step);
  if (trace && useView.getState().following) showSelection(trace, link.selection!);
  useLink.setState({ isOpening: false });
}

async function openFirstAddress(fragment: string): Promise<void> {
  const { link, trouble } = readLink(fragment);
  const last = recall(ADDRESS, addressSchema);
  const isReload = last?.fragment === fragment;
  const hasOwnRun = !link.recording && (savedRunOfTab() || useServer.getState().choice);
  if (isReload && last.isShown && hasOwnRun)
    return returnTo(last.wasFollowing ? { ...link, selection: undefined } : link);
  if (!isReload) wantFirstView(false);
  remember(ADDRESS, { fragment, isShown: false });
  // The server that an earlier page of this tab used must not be called on a link's account.
  if (!isReload) setServer(undefined);
  else if (link.run && savedRunOfTab()) await openFirstRun().then(untilOpened);
  await openLink(link, trouble);
}

async function follow(fragment: string): Promise<void> {
  if (isOwnEntry()) return;
  beginVisit();
  wantFirstView(false);
  const { link, trouble } = readLink(fragment);
  const isEmbedded = !!useView.getState().embedded;
  if (!isEmbedded) remember(ADDRESS, { fragment, isShown: false });
  if (isEmbedded || !link.embedded) return openLink(link, trouble);
  // An embedded page saves nothing, so it cannot take over one that has a run to save.
  useLink.setState({ isOpening: true });
  await trySaving();
  location.reload();
}

/** Opens what the address names, or else the tab's run. */
export function openAddress(): void {
  addEventListener('hashchange', ({ newURL }) => void follow(fragmentIn(newURL)));
  const fragment = firstFragment();
  const { link, trouble } = readLink(fragment);
  // A frame whose link is damaged is still a frame.
  if (link.embedded || (trouble && isEmbedding(fragment))) {
    useView.setState({ embedded: link.embedded ?? ['curves', 'group'] });
    // Only this page does without the server. The tab goes on remembering it.
    useServer.setState({ choice: undefined });
    return void openLink(link, trouble);
  }
  keepAddressCurrent();
  void (fragment ? openFirstAddress(fragment) : openFirstRun());
}
