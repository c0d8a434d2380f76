/** The state of a Combee run: its notebook, and what it has spent. */

import type { GroupReport } from '../../credit/reports';
import { allocationOf, rolloutMetrics, type StepReport } from '../../learning/report';
import { Ledger, spentBetween } from '../../models/ledger';
import { onDevice, type Agent } from '../../rollout/agent';
import type { Workflow } from '../../rollout/workflow';
import type { SettingChange } from '../../run/curves';
import type { RunSpec } from '../../run/spec';
import type { Preview, RunContext, Stopwatch, TimeTrial, Trainer } from '../../run/trainer';
import { trainedSessions, type Group } from '../../trace/records';
import { Refusal } from '../../trace/refusal';
import { freshTasks } from '../../worlds/freshTasks';
import { ace } from './ace';
import { batchAfter } from './batches';
import { gepa } from './gepa';
import type { WrittenLine } from './markdown';
import { roundMetrics } from './metrics';
import { emptyNotebook, linesOf, type Line, type Notebook } from './playbook';
import type { Round } from './round';
import type { CombeeState } from './saved';
import { apply, checkSomeScored, fitsContext, gather, type CombeeMethod } from './step';
import { guided } from './workflow/guided';
import { Scribe } from './workflow/scribe';

export const PLAYBOOK_EDIT = 'playbook';

interface StepPlan {
  step: number;
  batch: number;
  isTrial?: boolean;
  /** A preview writes an update and does not apply it. */
  isPreview?: boolean;
}

/** No session has an advantage, since no weight is trained. */
function uncredited(group: Group): GroupReport {
  const reports = group.rollouts.map((rollout) =>
    Object.fromEntries(trainedSessions(rollout).map(({ path }) => [path, { credit: null }])),
  );
  return { ...group, hasSignal: false, reports };
}

export class CombeeTrainer implements Trainer {
  watch?: (round: Round) => void;
  readonly ledger: Ledger;
  /** As it is under no playbook. */
  readonly workflow: Workflow;
  private readonly agent: Agent;
  private spec: RunSpec;
  private held = emptyNotebook();

  /** From now on the run's agent plays under the playbook. */
  constructor(private readonly run: Pick<RunContext, 'agent' | 'spec' | 'curves' | 'step'>) {
    const { agent, spec } = run;
    [this.agent, this.spec] = [agent, spec];
    this.workflow = agent.workflow;
    this.ledger = agent.ledger ??= new Ledger();
    this.follow(spec);
  }

  get notebook(): Notebook {
    return this.held;
  }

  set notebook(notebook: Notebook) {
    this.held = notebook;
    this.agent.workflow = this.workflowUnder(notebook.lines);
  }

  get state(): CombeeState {
    return { notebook: this.held, spent: this.ledger.spent };
  }

  restore({ notebook, spent }: CombeeState): void {
    [this.notebook, this.ledger.spent] = [notebook, spent];
  }

  get method(): Omit<CombeeMethod, 'batch'> {
    const { recipe, settings } = this.spec;
    const isGepa = recipe === 'combee-gepa';
    const agent = { ...this.agent, workflow: this.workflow, ledger: this.ledger };
    return {
      agent,
      scribe: new Scribe(agent, {
        context: settings['combee.context'],
        replyTokens: settings['combee.replyTokens'],
      }),
      learner: isGepa ? gepa : ace(settings['combee.retireAt']),
      seed: settings.seed,
      batching: settings['combee.batching'],
      copies: settings['combee.copies'],
      showAnswers: settings['combee.showAnswers'],
      validation: isGepa ? freshTasks(agent.world, ['validation'], settings['combee.validationTasks']) : [],
      watch: this.watch,
    };
  }

  /** Takes up changed settings, or refuses a context that the playbook has outgrown. */
  follow(spec: RunSpec): void {
    const earlier = this.spec;
    this.spec = spec;
    try {
      this.checkFits(this.held.lines);
    } catch (error) {
      this.spec = earlier;
      throw error;
    }
    this.ledger.budget = spec.settings['combee.tokenBudget'];
  }

  workflowOf(trace?: StepReport): Workflow {
    return this.workflowUnder(trace?.round!.before ?? []);
  }

  step(step: number): Promise<StepReport> {
    return this.take({ step, ...this.nextBatch });
  }

  preview({ step, tasks = this.nextBatch.batch }: Preview): Promise<StepReport> {
    return this.take({ step, batch: tasks, isPreview: true });
  }

  /** A batch takes no longer than its tasks would one after another. */
  async time({ play }: Stopwatch): Promise<TimeTrial> {
    const { report } = await play();
    return { report, stepSeconds: report.metrics.combee!.seconds * this.nextBatch.batch };
  }

  async take({ step, batch, isTrial = false, isPreview }: StepPlan): Promise<StepReport> {
    const method = { ...this.method, batch };
    const before = structuredClone(this.ledger.spent);
    if (isTrial) onDevice(this.agent).engine.forgetReplies();
    const started = performance.now();
    const gathered = await gather(method, this.held, step);
    const seconds = (performance.now() - started) / 1000;
    let { round } = gathered;
    if (!isPreview) {
      checkSomeScored(gathered);
      const { notebook, after, verdict } = await apply(method, this.held, step, gathered);
      this.notebook = notebook;
      round = { ...round, after, verdict };
    }

    const rollouts = gathered.groups.flatMap((group) => group.rollouts);
    const spent = spentBetween(before, this.ledger.spent);
    const metrics = {
      step,
      ...rolloutMetrics(rollouts),
      allocation: allocationOf(rollouts),
      ...{ signal: 0, kl: 0, loss: null, gradientNorm: null, skipped: false },
      combee: { batch, isTrial, seconds, lines: this.held.lines.length, ...roundMetrics(round), spent },
    };
    return { stage: 'playbook', metrics, groups: gathered.groups.map(uncredited), round };
  }

  /** A line that is already there keeps its id and origin, and its counts unless others are given. */
  edit(written: readonly WrittenLine[]): Omit<SettingChange, 'step'> {
    const { lines: known, nextLine } = this.held;
    const counts = new Map(written.map(({ text, counts }) => [text, counts]));
    const lines = linesOf([...counts.keys()], known, nextLine, () => undefined).map((line) => ({
      ...line,
      ...counts.get(line.text),
    }));
    this.checkFits(lines);
    this.notebook = this.method.learner.adopt(this.held, lines, this.run.step);
    return {
      key: PLAYBOOK_EDIT,
      from: `${known.length} lines`,
      to: `${this.held.lines.length} lines, by hand`,
    };
  }

  private get nextBatch(): ReturnType<typeof batchAfter> {
    return batchAfter(this.run.curves.steps, this.spec.settings);
  }

  private workflowUnder(lines: readonly Line[]): Workflow {
    return guided(this.workflow, lines, this.method.learner.cites);
  }

  private checkFits(lines: readonly Line[]): void {
    if (lines.length === 0 || fitsContext(this.method, lines)) return;
    throw new Refusal(
      `the playbook, of ${lines.length} lines, would take over half of the context. Shorten it, or raise combee.context as far as the model allows.`,
    );
  }
}

export const combeeOf = ({ trainer }: { trainer: Trainer }): CombeeTrainer => trainer as CombeeTrainer;
