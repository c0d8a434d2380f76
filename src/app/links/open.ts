/** Takes the page to what a link says. The run that it replaces is saved first, as with any new run. */
import type { RecordingName } from '../../lessons/names';
import { messageOf, Refusal } from '../../trace/refusal';
import { partsOf, startLesson, useLesson } from '../lessons/lessonStore';
import { startRecipe } from '../state/controller';
import { hasRun, startAfresh } from '../state/lifecycle';
import { fetchModel } from '../state/modelStore';
import { windTo } from '../state/playhead';
import { forgetRequestedRecording, openRecording, rewindRecording } from '../state/recordings';
import { consentAfterDownload } from '../state/replacing';
import { nothingGiven, setChoice, useRun } from '../state/runStore';
import { openFirstRun, openRun } from '../state/savedRuns';
import { setServer, useServer } from '../state/serverStore';
import { currency } from '../state/trainerLink';
import { showTrace, useView } from '../state/viewStore';
import type { FolderFiles } from '../worker/source';
import { arriveAt, catchUp, keptStep } from './catchUp';
import { lastStepOf, startingSettings, type Link, type LinkedRun, type Selection } from './link';
import { isOnTheWay } from './linkedRun';
import { dropLink, useLink, type Request } from './linkStore';
import { parseLink } from './parse';
import { savedTwinOf } from './savedTwin';

const DEFAULTS: Link = { run: { recipe: useRun.getInitialState().recipe, settings: {}, changes: [] } };

/** Counts links. Work for an earlier one sees that it is stale, and stops. */
let linkNumber = 0;

/** A damaged link stands for the defaults. */
export function readLink(fragment: string): { link: Link; trouble?: string } {
  try {
    const link = parseLink(fragment);
    const { lesson, part = 0 } = link.lesson ?? {};
    if (lesson && part >= partsOf(lesson))
      throw new Refusal(`the lesson ${lesson} has ${partsOf(lesson)} parts, and no part ${part + 1}.`);
    return { link };
  } catch (error) {
    return { link: DEFAULTS, trouble: `This link is damaged, so it opens the defaults: ${messageOf(error)}` };
  }
}

/** All of a link but its run and its selection. */
export function showPageOf(link: Link): void {
  const { page = 'Training', curves = 'Learning', isPresenting, lesson, embedded, run } = link;
  useLesson.setState({ place: undefined });
  useView.setState({
    page,
    curves,
    isPresenting: !!isPresenting,
    dialog: undefined,
    ...(embedded && { embedded }),
  });
  const liveSeed = run && startingSettings(run).seed;
  useLesson.setState({ place: lesson, liveSeed, predictions: {}, isOpening: false, failure: undefined });
}

/** Resolves once the run that is loading has a step to show, or never will. True in the first case. */
export function untilOpened(): Promise<boolean> {
  const isCurrent = currency();
  return new Promise((resolve) => {
    function check(): void {
      const { traces, status } = useRun.getState();
      if (isCurrent() && status !== 'failed' && !traces.length) return;
      end();
      resolve(isCurrent() && status !== 'failed');
    }
    const end = useRun.subscribe(check);
    check();
  });
}

/** The page is never without one. */
async function openSomeRun(): Promise<void> {
  if (!hasRun() && !useRun.getState().recording) await openFirstRun();
}

async function canUse(backend: LinkedRun['backend']): Promise<boolean> {
  return backend !== 'webgpu' || !!(await navigator.gpu?.requestAdapter().catch(() => null));
}

function start(run: LinkedRun, model?: FolderFiles): void {
  if (!model) return startRecipe(run.recipe, run.settings);
  startAfresh({
    ...nothingGiven(),
    recipe: run.recipe,
    settings: startingSettings(run),
    model,
    engine: undefined,
  });
}

/** A selected step that has been thinned out can only be had by training again. */
function canGoOn({ run, selection }: Link): boolean {
  const now = useRun.getState();
  const hasStep = !selection || selection.step > now.steps.length || !!keptStep(selection.step);
  return !!run && hasStep && isOnTheWay(now, run);
}

/** With no selection, all of it has been played. */
async function showRecording(
  name: RecordingName,
  selection: Selection | undefined,
  isWanted: () => boolean,
): Promise<void> {
  if (useRun.getState().recording !== name) await openRecording(name);
  if (!isWanted() || useRun.getState().recording !== name) return;
  const { steps } = useRun.getState().settings;
  rewindRecording();
  windTo(selection ? Math.min(steps, Math.max(selection.step, selection.trained ?? 0)) : steps);
  showTrace(useRun.getState().traces.at(-1)!, true);
  if (selection) arriveAt(selection);
}

/** One that will not open, as when another tab has it, is trained again. */
async function openTwin(run: LinkedRun, isWanted: () => boolean): Promise<void> {
  const twin = !useView.getState().embedded && (await savedTwinOf(run));
  if (twin && isWanted())
    await openRun(twin, isWanted).then(
      () => isWanted() && untilOpened(),
      () => undefined,
    );
}

async function openRunOf(link: Link, isWanted: () => boolean, model?: FolderFiles): Promise<void> {
  const { run, recording, lesson, selection } = link;
  if (lesson && !run) await startLesson(lesson);
  if (!isWanted()) return;
  if (recording) {
    // The lesson has turned to the page that its part opens on.
    useView.setState({ page: link.page ?? 'Training' });
    await showRecording(recording, selection, isWanted);
  } else if (run) {
    if (!lesson && !run.backend && lastStepOf(run, selection) > 0 && !canGoOn(link))
      await openTwin(run, isWanted);
    if (!isWanted()) return;
    if (!canGoOn(link)) {
      const hasBackend = await canUse(run.backend);
      if (!isWanted()) return;
      if (!hasBackend)
        useLink.setState({
          trouble: 'The link asks for WebGPU, which this browser lacks. Its run may differ.',
        });
      else if (run.backend) setChoice({ backendChoice: run.backend });
      start(run, model);
    }
    if ((await untilOpened()) && isWanted()) catchUp(run, selection);
  } else await openSomeRun();
}

/** What must be agreed to first, if anything. `go` opens the link. */
function requestFor(link: Link, go: (model?: FolderFiles) => Promise<void>): Request | undefined {
  const { run } = link;
  const server = useServer.getState().choice?.connection.model;
  const startsRun = !!run && !canGoOn(link);
  // A new run would give this tab's server its roles.
  const leaving =
    startsRun && server ? `It uses no server, so this tab would disconnect from ${server}.` : '';
  const name = run?.model;
  if (name && (name !== useRun.getState().model?.name || useRun.getState().engine))
    return {
      question: `This link’s run uses ${name}, a download from the Hub that may be a gigabyte or more. ${leaving}`,
      consent: 'Download and open',
      async grant() {
        const consent = consentAfterDownload(true);
        const model = await fetchModel(name);
        if (!model) return;
        if (await consent('the link’s run')) await go(model);
        else dropLink();
      },
    };
  if (!leaving) return undefined;
  return {
    question: `This link starts a run. ${leaving}`,
    consent: 'Disconnect and open',
    grant: () => go(),
  };
}

/** It lapses when another run is started instead. */
function ask(request: Request): void {
  const isCurrent = currency();
  useLink.setState({ request, isOpening: false });
  const end = useRun.subscribe(() => {
    const isAsked = useLink.getState().request === request;
    if (isAsked && isCurrent()) return;
    end();
    if (isAsked) useLink.setState({ request: undefined });
  });
}

export async function openLink(link: Link, trouble?: string): Promise<void> {
  const own = ++linkNumber;
  const isWanted = (): boolean => own === linkNumber;
  dropLink();
  forgetRequestedRecording();
  useLink.setState({ isOpening: true, trouble });

  async function go(model = link.run?.model ? useRun.getState().model : undefined): Promise<void> {
    if (!isWanted()) return;
    useLink.setState({ isOpening: true, request: undefined });
    if (request) setServer(undefined);
    showPageOf(link);
    try {
      await openRunOf(link, isWanted, model);
    } catch (error) {
      if (!isWanted()) return;
      useLink.setState({ trouble: `This link did not open: ${messageOf(error)}` });
      useLesson.setState({ place: undefined });
      if (!useRun.getState().traces.length) startRecipe(DEFAULTS.run!.recipe, {});
    }
    if (isWanted()) useLink.setState({ isOpening: false });
  }

  const request = requestFor(link, go);
  if (!request) return go();
  await openSomeRun();
  if (isWanted()) ask(request);
}
