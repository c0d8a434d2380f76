/** What a Multi2 run holds besides its first adapter, and how its settings become a step. */
import type { WeightSet } from '../../engine/verbs';
import { sequenceOf } from '../../learning/policyStep';
import type { StepReport } from '../../learning/report';
import type { StoredTensor, WrittenTensors } from '../../models/safetensors';
import { onDevice } from '../../rollout/agent';
import { Voice } from '../../rollout/voice';
import { policyMethodFor } from '../../run/policyMethod';
import { hasEnvironment, type RunSpec } from '../../run/spec';
import type { Preview, RunContext, Stopwatch, TimeTrial, Trainer } from '../../run/trainer';
import type { TrainedSet } from '../../run/weightSets';
import { mean, range } from '../../trace/statistics';
import { dataSetOf, divisionOf, hasTwoAdapters, learningRateAt, stageNameAt } from './course';
import { Critic } from './critic';
import type { DataSet } from './dataSet';
import { checkRowsFit, FreshBuffer } from './experience';
import { hostTensorsOf, restoreHostState, shownIn, type Multi2Counts, type Recorded } from './saved';
import { withDeeperGoals } from './scores';
import { multi2Step, type Multi2Method, type StageName } from './step';
import { dialectOf } from './workflow/dialects';
import { SYSTEM_1 } from './workflow/episode';

/** The groups that a step plays only for the panels. */
const WATCHED_TASKS = 1;

/** What a row of each stage costs, in backward passes. The critic's reads and a′ are about two more. */
const PASSES_A_ROW: Record<StageName, number> = { supervised: 1, 'warm-up': 1, offline: 3, online: 3 };

export class Multi2Trainer implements Trainer {
  readonly critic: Critic;
  readonly fresh = new FreshBuffer();
  private recorded?: Recorded;

  private constructor(
    private readonly run: RunContext,
    /** The reinforced adapter as the offline stage left it. */
    private readonly offline: WeightSet,
    /** System 1's adapter, unless there is only one. */
    readonly planner?: TrainedSet,
  ) {
    const { seed, 'multi2.centred': isCentred } = run.spec.settings;
    this.critic = new Critic(onDevice(run.agent).engine.config.width, [seed, 'critic'], isCentred);
  }

  /** Gives the run's agent its second adapter, if it is to have one. */
  static async start(run: RunContext): Promise<Multi2Trainer> {
    const { spec, agent, weightSets } = run;
    if (spec.data)
      checkRowsFit(
        Voice.of(agent.model, agent),
        spec.data,
        agent.model.config.contextLength,
        dialectOf(hasEnvironment(spec)),
      );
    const planner = hasTwoAdapters(spec) ? await weightSets.trained('planner') : undefined;
    agent.apart = planner && [{ role: SYSTEM_1, weights: planner.weights }];
    return new Multi2Trainer(run, await weightSets.frozen('offline'), planner);
  }

  get state(): Multi2Counts {
    const { planner, critic, fresh } = this;
    return {
      plannerSteps: planner?.optimiser.steps ?? 0,
      criticSteps: critic.steps,
      freshAdded: fresh.added,
    };
  }

  get tensors(): WrittenTensors {
    return hostTensorsOf(this.critic, this.fresh, hasEnvironment(this.run.spec) ? this.recorded : undefined);
  }

  async restore(counts: Multi2Counts, tensors: Map<string, StoredTensor>): Promise<void> {
    await restoreHostState(this.critic, this.fresh, counts, tensors);
    this.recorded = await shownIn(tensors);
    if (this.planner) this.planner.optimiser.steps = counts.plannerSteps;
  }

  get updates(): number {
    return this.critic.steps + this.fresh.added;
  }

  async step(step: number): Promise<StepReport> {
    const method = await this.methodAt(step);
    if (
      method.stage === 'online' &&
      (step === 1 || stageNameAt(this.run.spec.settings, step - 1) !== 'online')
    ) {
      await method.agent.engine.overwrite(this.offline, method.actor.weights);
    }
    return multi2Step(method, step);
  }

  async preview({
    step,
    next,
    tasks = this.run.spec.settings['rollout.tasks'],
  }: Preview): Promise<StepReport> {
    return multi2Step({ ...(await this.methodAt(next)), tasks, updates: 0 }, step);
  }

  evaluate: Trainer['evaluate'] = (usual) =>
    usual(this.run.agent, hasEnvironment(this.run.spec) ? {} : { more: withDeeperGoals });

  /** The mean over the steps that are left. */
  async time({ play, train }: Stopwatch): Promise<TimeTrial> {
    const {
      step,
      spec: { settings },
    } = this.run;
    const { report, seconds: playing } = await play();
    const sessions = report.groups[0].rollouts[0].sessions.slice(0, 2);
    const row = (await train(sessions.map(sequenceOf))) / sessions.length;
    const rows = settings['train.updates'] * settings['multi2.batch'];
    const seconds = range(Math.max(1, settings.steps - step))
      .map((later) => stageNameAt(settings, step + 1 + later))
      .map(
        (stage) =>
          (stage === 'online' ? settings['rollout.tasks'] : WATCHED_TASKS) * playing +
          rows * PASSES_A_ROW[stage] * row,
      );
    return { report, stepSeconds: mean(seconds) };
  }

  async methodAt(step: number): Promise<Multi2Method> {
    const { spec } = this.run;
    const { settings } = spec;
    const { agent, optimiser, stepOptions, seed, tasks, groupSize, updates } = policyMethodFor(
      spec,
      this.run,
    );
    const [stage, division] = [stageNameAt(settings, step), divisionOf(settings)];
    const role = (stage === 'supervised' && division.supervised) || division.reinforced;
    const isOnline = stage === 'online';
    return {
      ...{ ...division, agent, stage, seed, groupSize, updates },
      dialect: dialectOf(hasEnvironment(spec)),
      actor: {
        agent,
        ...((role === SYSTEM_1 && this.planner) || { weights: agent.policy, optimiser }),
        stepOptions: { ...stepOptions, learningRate: learningRateAt(settings, step) },
      },
      reinforcement: {
        critic: this.critic,
        criticOptions: {
          gamma: settings['multi2.gamma'],
          expectile: settings['multi2.expectile'],
          polyak: settings['multi2.polyak'],
          learningRate: settings['multi2.criticRate'],
        },
        criticUpdates: settings['multi2.criticUpdates'],
        ...(isOnline
          ? {
              sharpness: 1 / settings['multi2.alpha'],
              reference: { eta: settings['multi2.eta'], weights: this.offline },
            }
          : { sharpness: settings['multi2.beta'], anchor: settings['multi2.lambda'] }),
      },
      data: await this.dataFor(spec),
      fresh: this.fresh,
      freshShare: settings['multi2.freshShare'],
      tasks: isOnline ? tasks : WATCHED_TASKS,
      batch: settings['multi2.batch'],
    };
  }

  private async dataFor(spec: RunSpec): Promise<DataSet> {
    const patience = spec.settings['rollout.maxTurns'];
    if (this.recorded?.patience !== patience)
      this.recorded = { patience, data: await dataSetOf(spec, this.run.agent.world) };
    return this.recorded.data;
  }
}
