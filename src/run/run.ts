import type { Agent } from '../agents/rollouts';
import { ESTIMATORS } from '../credit/estimators';
import type { AdamW } from '../engine/adamw';
import type { Engine } from '../engine/engine';
import { freshAdapter } from '../engine/lora';
import { releaseWeights } from '../engine/weights';
import { flowGrpoStep, type FlowGrpo } from '../methods/flowGrpo';
import type { StepMetrics, StepReport } from '../methods/report';
import type { Model } from '../models/model';
import { Refusal } from '../trace/refusal';
import { questionWorld, type Question } from '../worlds/questions';
import type { World } from '../worlds/world';
import { evaluate, type Evaluation } from './evaluation';
import { RECIPES, type RecipeName } from './recipes';
import type { Settings } from './settings';

/** With a model and a device, this decides everything that a run does. */
export interface RunSpec {
  recipe: RecipeName;
  settings: Settings;
  /** The user's own, in place of the recipe's world. */
  questions?: Question[];
}

export interface Curves {
  steps: StepMetrics[];
  evaluations: Evaluation[];
}

/** Refuses a spec that this model cannot run. It needs no device, so it can come before one is opened. */
export function worldFor({ recipe, settings, questions }: RunSpec, model: Model): World {
  if (!questions) return RECIPES[recipe].world(settings.seed);
  if (RECIPES[recipe].usesTools)
    throw new Refusal(`${recipe} needs its own world's tools. Use the recipe grpo.`);
  if (model.isPocket)
    throw new Refusal("Pocket knows only the built-in worlds' wording. Choose a pretrained model.");
  return questionWorld(settings.seed, questions);
}

/** One training run. Play, Step, the command line and the tests all drive this. */
export class Run {
  curves: Curves = { steps: [], evaluations: [] };

  private constructor(
    readonly spec: RunSpec,
    readonly agent: Agent,
    readonly optimiser: AdamW,
  ) {}

  static async start(engine: Engine, model: Model, spec: RunSpec): Promise<Run> {
    const { settings } = spec;
    const world = worldFor(spec, model);
    const policy =
      settings['train.mode'] === 'full'
        ? engine.fullCopy()
        : await engine.withAdapter(
            freshAdapter(model.config, settings['train.loraRank'], settings['train.loraAlpha'], [
              settings.seed,
              'lora',
            ]),
          );
    const agent: Agent = {
      engine,
      model,
      policy,
      world,
      workflow: RECIPES[spec.recipe].workflow,
      temperature: settings['rollout.temperature'],
      maxTokens: settings['rollout.maxTokens'],
      maxTurns: settings['rollout.maxTurns'],
    };
    return new Run(spec, agent, engine.optimiser(policy));
  }

  /** How many steps have been taken. */
  get step(): number {
    return this.curves.steps.length;
  }

  /** True at the start, at the end and at regular steps, until that step has been evaluated. */
  get evaluationIsDue(): boolean {
    const { steps, 'eval.every': every } = this.spec.settings;
    return (
      (this.step % every === 0 || this.step === steps) && this.curves.evaluations.at(-1)?.step !== this.step
    );
  }

  /** With `inspect`, the report also has each trained token's probability after the update. */
  async train(inspect = false): Promise<StepReport> {
    const report = await flowGrpoStep({ ...this.method(), inspect }, this.step + 1);
    this.curves.steps.push(report.metrics);
    return report;
  }

  /** Real groups with their credit, from the weights as they are. It changes nothing. */
  preview(): Promise<StepReport> {
    return flowGrpoStep({ ...this.method(), updates: 0 }, this.step);
  }

  async evaluate(): Promise<Evaluation> {
    const { seed, 'eval.tasks': count } = this.spec.settings;
    const evaluation = await evaluate(this.agent, seed, count, this.step);
    this.curves.evaluations = [
      ...this.curves.evaluations.filter(({ step }) => step !== this.step),
      evaluation,
    ];
    return evaluation;
  }

  release(): void {
    this.optimiser.release();
    releaseWeights(this.agent.engine.backend, this.agent.policy);
  }

  private method(): FlowGrpo {
    const { settings } = this.spec;
    return {
      agent: this.agent,
      optimiser: this.optimiser,
      estimator: ESTIMATORS[settings['credit.estimator']],
      seed: settings.seed,
      tasks: settings['rollout.tasks'],
      groupSize: settings['rollout.groupSize'],
      shuffleRewards: settings['credit.shuffleRewards'],
      updates: settings['train.updates'],
      objective: {
        clipLow: settings['train.clipLow'],
        clipHigh: settings['train.clipHigh'],
        klWeight: settings['train.kl'],
      },
      stepOptions: {
        learningRate: settings['train.learningRate'],
        weightDecay: settings['train.weightDecay'],
        maxGradientNorm: settings['train.maxGradientNorm'],
      },
      inspect: false,
    };
  }
}
