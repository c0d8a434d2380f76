/** Holds the model and the run, off the page's thread. */
import { expose } from 'comlink';
import { checkContinued, Measurement, type Effect } from '../../credit/measure';
import { whatIf, type Branch } from '../../credit/whatIf';
import type { Backend } from '../../engine/backend';
import { shapeOf } from '../../engine/lora';
import type { MemoryPlan } from '../../engine/memoryPlan';
import { listingOf } from '../../export/listing';
import { blobFile, blobFolder } from '../../io/folder';
import type { StepReport } from '../../learning/report';
import { STUDIES } from '../../methods/studies';
import { loadAdapter } from '../../models/adapter';
import { fingerprint, hasWeights, type Model } from '../../models/model';
import type { Connection } from '../../models/server';
import type { Edit } from '../../rollout/replay';
import { advance } from '../../run/advance';
import { noSignalWarning } from '../../run/advice';
import { askAgents, type Answers } from '../../run/ask';
import type { Curves } from '../../run/curves';
import { KeptSteps } from '../../run/keptSteps';
import { checkTasksFit } from '../../run/own/fit';
import { planRun } from '../../run/plan';
import { REMOTE_NOTE } from '../../run/remote';
import { checkBaseModel, restoreRun } from '../../run/restore';
import { isAllOnServer } from '../../run/roles';
import { Run } from '../../run/run';
import { encodeRun, openRunFile, pastStepsOf } from '../../run/runFile';
import type { RunSpec, Settings } from '../../run/spec';
import type { Study, StudyFindings } from '../../run/study';
import { timeTrial } from '../../run/timeTrial';
import { tokenChoices, type TokenChoices } from '../../run/tokenChoices';
import { decodeTrace } from '../../run/traces';
import { evidenceNotes } from '../../run/warmUp/checks';
import type { Group, Session } from '../../trace/records';
import { Refusal } from '../../trace/refusal';
import { inHundredths } from './inHundredths';
import type { McpChoice } from './mcp';
import type { Advanced, OnActivity, OpenedRun, Save } from './messages';
import { oneAtATime } from './oneAtATime';
import { allowMcp, provisionsFor } from './provisions';
import { RemoteBench } from './remoteBench';
import { serverAt } from './server';
import { shownStepOf, type Learnt, type ShownStep } from './shownStep';
import { fetchPocket, type FolderFiles } from './source';
import { vet, type Candidate } from './vet';
import { SPARES, Workbench, type Bench, type Device, type Fitting } from './workbench';
import { sandboxedCodeOf } from './writtenCredit';

const isQuick = ({ agent, spec }: Run): boolean => agent.model.isPocket && !isAllOnServer(spec);

class RunHost {
  private bench!: Bench;
  private run?: Run;
  private kept?: KeptSteps;
  private measurement?: { step: number; progress: Measurement };
  private tell?: OnActivity;
  private study?: AsyncGenerator<StudyFindings>;

  /** It needs no `load`. */
  vet(candidate: Candidate): Promise<string | undefined> {
    return vet(candidate);
  }

  async load(fitting: Fitting): Promise<Device> {
    const { siteAddress, model } = fitting;
    this.bench = await (model?.servedAs ? RemoteBench.open(siteAddress, model) : Workbench.open(fitting));
    return this.bench.device;
  }

  async start(
    asked: RunSpec,
    connection: Connection | undefined,
    imported: FolderFiles | undefined,
    teacherModel: FolderFiles | undefined,
    tell: OnActivity,
  ): Promise<OpenedRun> {
    await this.close();
    this.tell = tell;
    const model = await this.bench.modelFor(asked);
    const adapter =
      imported &&
      (await loadAdapter(
        blobFolder(imported.name, imported.files),
        hasWeights(model) ? model.config : undefined,
      ));
    await checkTasksFit(model, asked);
    const withAdapter = { ...asked, adapter: adapter && shapeOf(adapter) };
    const { spec, teacher } = await this.bench.teacherFor(model, withAdapter, teacherModel, tell);
    const engine = await this.bench.engineFor(model, spec, tell);
    const run = (this.run = await Run.start(engine, model, spec, {
      adapter,
      teacher,
      ...(await provisionsFor(spec, connection, tell)),
    }));
    this.kept = new KeptSteps(run);
    if (isQuick(run)) return this.opened([await this.show(() => run.preview())]);
    if (spec.engine) {
      tell('Playing one group on the engine…');
      return this.opened([await this.show(() => run.preview(1))]);
    }

    tell('Timing one group on this device…');
    let stepSeconds: number | undefined;
    const trace = await this.show(async () => {
      const trial = await timeTrial(run);
      stepSeconds = trial.stepSeconds;
      return trial.report;
    });
    return { ...(await this.opened([trace])), stepSeconds };
  }

  /** `settings` take the place of the saved ones. */
  async restore(
    name: string,
    file: Blob,
    settings: Settings,
    connection: Connection | undefined,
    teacherModel: FolderFiles | undefined,
    tell: OnActivity,
  ): Promise<OpenedRun> {
    await this.close();
    this.tell = tell;
    const saved = await openRunFile(blobFile(name, file));
    const asked = { ...saved.spec, settings };
    const model = await this.bench.modelFor(asked);
    await checkBaseModel(saved, model);
    const { spec, teacher } = await this.bench.teacherFor(model, asked, teacherModel, tell);
    const engine = await this.bench.engineFor(model, spec, tell);
    const run = (this.run = await restoreRun(engine, model, saved, spec, {
      teacher,
      ...(await provisionsFor(spec, connection, tell)),
    }));
    const past = await pastStepsOf(saved);
    const { steps } = (this.kept = new KeptSteps(run, past));
    const traces: ShownStep[] = [];
    for (const each of past) {
      const report = await decodeTrace(`${name}, trace of step ${each.step}`, each.trace);
      traces.push({ ...shownStepOf(run, report, steps, 0), settings: each.settings });
    }
    if (traces.length === 0) traces.push(await this.show(() => run.preview(isQuick(run) ? undefined : 1)));
    return this.opened(traces);
  }

  /** The file has the `wanted` settings. The run takes them up only with its next step, so when it is saved changes nothing. */
  async save(wanted: Settings): Promise<Save> {
    const started = performance.now();
    const run = this.run!;
    const [present, changes] = [run.spec.settings, [...run.curves.changes]];
    const refusal = await this.tryChanging(wanted);
    try {
      const name = this.bench.nameOf(run.agent.model);
      const kept = this.kept!.toSave;
      const file = new Blob((await encodeRun(run, name, kept)) as BlobPart[]);
      const listing = listingOf(run.spec, name, run.curves, kept.length);
      return { file, listing, settings: run.spec.settings, refusal, ms: performance.now() - started };
    } finally {
      if (run.spec.settings !== present) run.change(present);
      run.curves.changes = changes;
    }
  }

  /** After an error: what has become of the device, and whether the run can go on from where it is. */
  health(): { fault: Backend['fault']; isWhole: boolean } {
    return { fault: this.bench?.backend?.fault, isWhole: this.run?.isWhole ?? false };
  }

  /** Another address, key or limit for the same served model. */
  reconnect(connection: Connection): void {
    if (this.run?.agent.served) this.run.agent.served.server = serverAt(connection);
  }

  /** For this run and any later one. */
  allowMcp(choice?: McpChoice): void {
    allowMcp(choice);
  }

  /** Evaluates if that is due, and otherwise takes a step, if it may. Only a step takes up changed settings, but `steps` moves at once. */
  async advance(settings: Settings, mayStep: boolean): Promise<Advanced | undefined> {
    const run = this.run!;
    run.change({ ...run.spec.settings, steps: settings.steps });
    const take = async (): Promise<{ trace: ShownStep; memory?: MemoryPlan }> => {
      run.change(settings);
      return { trace: await this.show(() => run.train(true)), memory: await run.plan() };
    };
    const isTold = run.evaluationIsDue && !isQuick(run);
    const onShare = inHundredths((share) =>
      this.tell!(`Evaluating on held-out tasks: ${Math.round(100 * share)}%`),
    );
    try {
      const next = await advance(run, { mayStep, take, onShare: isTold ? onShare : undefined });
      return next && { ...next, learnt: this.learnt(), isEvaluationDue: run.evaluationIsDue };
    } finally {
      // The end is told by the same route, so that no late report follows it.
      if (isTold) this.tell!();
      run.trainer.watch?.(undefined);
    }
  }

  /** `listener` hears how far a step has got, if its method tells. That may reach the page after the step itself. */
  watchSteps(listener: (progress: unknown, step: number) => void): void {
    const run = this.run!;
    run.trainer.watch = (progress) => void listener(progress, run.step + 1);
  }

  learnt(): Learnt {
    return { methodState: this.run?.trainer.state, paidTokens: this.run?.agent.ledger?.spent.serverTokens };
  }

  edit(settings: Settings, written: unknown): Omit<Curves, 'steps'> {
    const run = this.run!;
    run.change(settings);
    run.edit(written);
    return { evaluations: run.curves.evaluations, changes: run.curves.changes };
  }

  /** It takes the place of any study under way. With none, that just ends. */
  async beginStudy(settings?: Settings, study?: Study): Promise<void> {
    await this.study?.return(undefined);
    this.study = undefined;
    if (!settings || !study) return;
    this.run!.change(settings);
    await this.run!.plan();
    const { backend, siteAddress } = this.bench;
    const openPocket = (name: string): Promise<Model> => fetchPocket(siteAddress, name);
    const agentAt = this.kept!.agentAt.bind(this.kept);
    const bench = { backend: backend!, openPocket, agentAt, sandboxedCodeOf };
    this.study = STUDIES[study.kind](this.run!, bench, study);
  }

  /** Undefined once it is over. */
  async studyMore(): Promise<StudyFindings | undefined> {
    return (await this.study?.next())?.value;
  }

  ask(question: string, attempt: number): Promise<Answers> {
    return askAgents(this.run!, question, attempt);
  }

  pin(step: number, pinned: boolean): void {
    this.kept!.pin(step, pinned);
  }

  beginMeasuring(step: number, group: Group): void {
    this.measurement = { step, progress: new Measurement([group]) };
  }

  /** The page asks for a few samples at a time, so it can show them, and stop, at any point. */
  async measureMore(samples: number): Promise<Record<string, Effect>[]> {
    const { step, progress } = this.measurement!;
    await progress.refine(await this.kept!.agentAt(step), samples);
    checkContinued(progress.cuts);
    return progress.effects[0];
  }

  async whatIf(step: number, group: Group, rollout: number, edit: Edit, samples: number): Promise<Branch> {
    return whatIf(await this.kept!.agentAt(step), group, rollout, edit, samples);
  }

  tokenChoices(step: number, settings: Settings, session: Session, token: number): Promise<TokenChoices> {
    return tokenChoices(this.run!, this.kept!, { step, settings }, session, token);
  }

  /** Says why not, if the run could not go on with them. */
  private async tryChanging(settings: Settings): Promise<string | undefined> {
    const run = this.run!;
    if (JSON.stringify(settings) === JSON.stringify(run.spec.settings)) return undefined;
    try {
      if (hasWeights(run.agent.model)) await planRun(run.agent.model, { ...run.spec, settings }, SPARES);
      run.change(settings);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  }

  private async close(): Promise<void> {
    await this.beginStudy();
    this.kept?.release();
    this.run?.release();
    this.run = this.kept = this.measurement = undefined;
  }

  private async opened(traces: ShownStep[]): Promise<OpenedRun> {
    const run = this.run!;
    this.tell!();
    // A trace also has the figures that only the page works out.
    const shown = new Map(traces.map(({ metrics }) => [metrics.step, metrics]));
    return {
      adapter: run.spec.adapter,
      teacher: run.spec.teacher,
      modelFingerprint: hasWeights(run.agent.model) ? await fingerprint(run.agent.model) : undefined,
      grid: run.agent.world.grid,
      steps: run.curves.steps.map((metrics) => ({ ...shown.get(metrics.step), ...metrics })),
      evaluations: run.curves.evaluations,
      traces,
      pins: this.kept!.toSave.flatMap(({ step, pinned }) => (pinned ? step : [])),
      memory: await run.plan(),
      ...this.learnt(),
      notes:
        run.step > 0
          ? []
          : [
              ...(await evidenceNotes(run.spec, run.agent.world)),
              noSignalWarning(run) ?? [],
              run.spec.engine ? REMOTE_NOTE : [],
            ].flat(),
    };
  }

  private async show(step: () => Promise<StepReport>): Promise<ShownStep> {
    const { meter } = this.run!.agent.engine;
    const started = performance.now();
    meter.take();
    const report = await this.kept!.record(step);
    return {
      ...shownStepOf(this.run!, report, this.kept!.steps, (performance.now() - started) / 1000),
      profile: { tallies: meter.take(), peakBytes: this.bench.backend?.usage.peak ?? 0 },
    };
  }
}

export type { RunHost };

expose(oneAtATime(new RunHost()));
