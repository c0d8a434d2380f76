/** Fits a run into its memory budget, or says what would fit. It needs no device. */
import type { Backend } from '../engine/backend';
import type { DecoderConfig } from '../engine/config';
import { onEveryProjection, type AdapterShape } from '../engine/lora';
import { MOST_SLOTS, planMemory, type MemoryPlan } from '../engine/memoryPlan';
import { storedBytes } from '../engine/weights';
import type { Model } from '../models/model';
import { BITS, type Bits } from '../models/names';
import { leastBytes, quantised } from '../models/quantise';
import { longestSession } from '../rollout/rehearsal';
import type { Task } from '../trace/records';
import { Refusal } from '../trace/refusal';
import { range } from '../trace/statistics';
import { GB, sizeInWords } from '../trace/units';
import type { Question } from '../worlds/questions';
import { worldFor } from './checks';
import { rolesApart } from './plugins/parts';
import { agentSettings } from './policyMethod';
import { methodOf, RECIPES } from './registry';
import { servedRolesOf, workflowFor } from './roles';
import type { RunSpec, SettingKey, Settings } from './spec';
import { hasSecondLearner, lastTeacherStep } from './teacher';

const REHEARSED_TASKS = 4;
/** Weights that take more of the budget than this leave too little to train with. */
const WEIGHTS_SHARE = 0.75;
/** Of Wasm's memory. The rest is for the threads' scratch space and for gaps between blocks. */
const PLANNED_SHARE = 0.93;

/** Undefined when all the weights train. */
export function adapterShapeOf(
  { settings, adapter }: RunSpec,
  config: DecoderConfig,
): AdapterShape | undefined {
  if (settings['train.mode'] === 'full') return undefined;
  return adapter ?? onEveryProjection(config, settings['train.loraRank'], settings['train.loraAlpha']);
}

const atBits = (bits: Bits): string =>
  `the model at ${bits} bits (--quantize ${bits}, or :${bits}-bit after its name)`;

/** For a model that has not been downloaded yet, whose weights will take `bytes`. */
export function checkRoomFor(config: DecoderConfig, bytes: number, budgetGB: number): void {
  if (bytes <= budgetGB * GB) return;
  const bits =
    bytes >= leastBytes(config) &&
    BITS.find((each) => leastBytes(config, each) < WEIGHTS_SHARE * budgetGB * GB);
  throw new Refusal(
    `its weights alone need ${sizeInWords(bytes)}, and the memory budget is ${budgetGB} GB. ` +
      `Choose a smaller model${bits ? ` or ${atBits(bits)}` : ''}, or raise the budget.`,
  );
}

/** Digits and other scripts take more tokens than English letters do. */
function longestOf(questions: readonly Question[]): Question[] {
  const sized = questions.map((each) => ({
    each,
    size: each.question.length + 3 * each.question.replace(/[a-z ]+/gi, '').length,
  }));
  return sized
    .sort((a, b) => b.size - a.size)
    .slice(0, REHEARSED_TASKS)
    .map(({ each }) => each);
}

/** It may be past the budget, and is then the smallest there is. */
export async function bestPlan(
  model: Model,
  spec: RunSpec,
  spares = 0,
  teacher?: Model,
  backend?: Backend,
): Promise<MemoryPlan> {
  const { config } = model;
  const { settings, questions } = spec;
  const world = worldFor(spec, model);
  const { needs, teaching } = methodOf(spec);
  const { policies = 1 + rolesApart(spec).length, copies = 0, ...own } = needs?.(spec) ?? {};
  const tasks: Task[] = questions
    ? longestOf(questions).map((each) => ({ ...each, id: '', answer: '' }))
    : range(REHEARSED_TASKS).map((index) => world.trainingTask(['rehearsal', index]));
  tasks.push(...(own.tasks?.(world) ?? []));
  let longest = 1;
  for (const workflow of [workflowFor(spec), ...(lastTeacherStep(spec) ? [teaching!.workflow] : [])]) {
    const agent = { model, world, workflow, ...agentSettings(settings) };
    longest = Math.max(longest, await longestSession(agent, tasks, servedRolesOf(spec)));
  }
  longest = Math.min(own.longest?.(longest) ?? longest, config.contextLength);
  if (teacher && teacher.config.contextLength < longest)
    throw new Refusal(
      `a session may have ${longest} tokens, and the teacher's context has room for ${teacher.config.contextLength}.`,
    );
  const workload = {
    config,
    weightBytes: storedBytes(config, model.weights),
    adapter: adapterShapeOf(spec, config),
    learners: policies + Number(hasSecondLearner(spec)),
    // A warm-up keeps its result, and a past step has as many adapters as the present one.
    spares: copies + Number(settings['warmup.steps'] > 0) + spares * policies,
    // An evaluation is too rare to be given more than the usual cache.
    sequences: Math.max(
      settings['rollout.tasks'] * settings['rollout.groupSize'],
      Math.min(settings['eval.tasks'], Math.ceil(MOST_SLOTS / longest)),
    ),
    longest,
    bindingBytes: backend?.gpu && backend.maxStorageBytes,

    teacher: teacher && { config: teacher.config, weightBytes: storedBytes(teacher.config, teacher.weights) },
  };
  // All of Wasm's storage is one memory, so a larger budget must not buy a plan that it cannot address.
  const reach = backend && !backend.gpu ? PLANNED_SHARE * backend.maxStorageBytes : Infinity;
  return planMemory(workload, Math.min(settings['train.memoryGB'] * GB, reach));
}

export const budgetFor = ({ bytes }: MemoryPlan): number => Math.ceil((100 * bytes) / GB) / 100;

type Halved = { [Key in SettingKey]: Settings[Key] extends number ? Key : never }[SettingKey];

export const halvingsOf = (settings: Settings, key: Halved): Partial<Settings>[] =>
  range(Math.floor(Math.log2(settings[key]))).map((times) => ({ [key]: settings[key] >> (times + 1) }));

/** Single changes that take less memory, the mildest of each kind first. */
function economies(spec: RunSpec): Partial<Settings>[][] {
  const { recipe, settings, adapter } = spec;
  const own = methodOf(spec).needs?.(spec).economies;
  if (own) return [own];
  const halvings = (key: Halved): Partial<Settings>[] => halvingsOf(settings, key);
  const isLora = settings['train.mode'] === 'lora';
  return [
    isLora ? (adapter ? [] : halvings('train.loraRank')) : [{ 'train.mode': 'lora' }],
    halvings('rollout.maxTokens'),
    settings['rollout.thinking'] ? halvings('rollout.thinkingTokens') : [],
    RECIPES[recipe].isSingleTurn ? [] : halvings('rollout.maxTurns'),
  ];
}

/** A `backend` with raised limits may get a larger cache, and never changes whether the run fits. */
export async function planRun(
  model: Model,
  spec: RunSpec,
  spares = 0,
  teacher?: Model,
  backend?: Backend,
): Promise<MemoryPlan> {
  const budgetGB = spec.settings['train.memoryGB'];
  const plan = await bestPlan(model, spec, spares, teacher, backend);
  if (plan.bytes <= budgetGB * GB) return plan;

  const fitting = [`train.memoryGB=${budgetFor(plan)}`];
  for (const changes of economies(spec)) {
    for (const change of changes) {
      const { bytes } = await bestPlan(
        model,
        { ...spec, settings: { ...spec.settings, ...change } },
        spares,
        teacher,
      );
      if (bytes > budgetGB * GB) continue;
      fitting.push(Object.entries(change)[0].join('='));
      break;
    }
  }
  for (const bits of model.isQuantised || model.isPocket || spec.settings['train.mode'] === 'full'
    ? []
    : BITS) {
    const smaller = { ...model, weights: quantised(model.weights, model.config, bits), isQuantised: true };
    if ((await bestPlan(smaller, spec, spares, teacher)).bytes > budgetGB * GB) continue;
    fitting.push(atBits(bits));
    break;
  }
  throw new Refusal(
    `this run needs at least ${sizeInWords(plan.bytes)}, ` +
      `of which ${teacher ? 'the model and its teacher are' : 'the model is'} ` +
      `${sizeInWords(plan.parts.weights)}, ` +
      `and the memory budget is ${budgetGB} GB. It would fit with ${fitting.join(', or ')}.`,
  );
}
