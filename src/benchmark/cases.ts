/** The benchmark's cases. Each is one contest, and its figures are ratios within that contest where they can be. */
import type { BackendName } from '../engine/backend';
import { messageOf } from '../trace/refusal';
import { range } from '../trace/statistics';
import { checkAgreement, guarded, type Rounds, type Side, type Timing } from './contest';
import { against, found, inverted, scaled, type Found } from './finding';
import { rolloutFlops, type Job, type Replies } from './jobs';
import { SMOLLM2_135M } from '../models/shapes';
import { BATCH, distinctSequences, LENGTH, STEP_FLOPS } from './trainStep';

/** What a case can call on. The page and `npm run bench` each supply their own peers. */
export interface Arena {
  backend: BackendName;
  /** Our engine on one backend, with a side for each job. */
  ours(jobs: Job[], threads?: number): Promise<Side[]>;
  trainingPeers: Record<string, () => Promise<Side>>;
  /** `transformers` with PEFT, on a job of the large model. */
  transformers?(job: Job): Promise<Side>;
  samplingPeers: Record<string, (replies: Replies[]) => Promise<Side[]>>;
  time(sides: Side[], rounds: Rounds): Promise<Timing[]>;
  /** Hears of a peer that failed or did different work, and so has no finding. */
  leaveOut(peer: string, reason: string): void;
}

export interface Case {
  title: string;
  /** Whether it runs the 135M model, which takes minutes without a GPU. */
  isLarge?: boolean;
  run(arena: Arena): Promise<Found[]>;
}

const TOKENS = 'tokens/s';

async function trainStep({ backend, ours, trainingPeers, time, leaveOut }: Arena): Promise<Found[]> {
  const peers = Object.keys(trainingPeers);
  const sides = await ours([{ kind: 'train-step' }, { kind: 'product' }]);
  const peerSides = await Promise.all(peers.map((peer) => guarded(trainingPeers[peer])));
  sides.push(...peerSides, ...(backend === 'wasm' ? await ours([{ kind: 'train-step' }], 1) : []));
  const rounds = { warmUp: backend === 'wasm' ? 3 : 1, timed: 21 };
  const [step, product, ...others] = await time(sides, rounds);

  const useful = scaled(step, STEP_FLOPS / (BATCH * LENGTH) / 1e9);
  const oneThread = others.at(peers.length);
  return [
    ...peers.flatMap((peer, index) => {
      try {
        peerSides[index].check();
        const lossGap = checkAgreement(step, others[index]);
        return {
          ...against(found('train-step', 'Training step', TOKENS, step), peer, others[index]),
          lossGap,
        };
      } catch (error) {
        leaveOut(peer, messageOf(error));
        return [];
      }
    }),
    against(
      found('efficiency', 'Its useful arithmetic', 'GFLOP/s', useful),
      'our best product',
      scaled(product, 1e-9),
    ),
    ...(oneThread
      ? [against(found('threads', 'On all threads', TOKENS, step), 'one thread', oneThread)]
      : []),
  ];
}

/** The two halves of a step of RL grow differently, since sampling reads the whole KV cache for each new token. */
async function scaling({ ours, time }: Arena): Promise<Found[]> {
  const sizes = [
    { count: BATCH, length: LENGTH, larger: '' },
    { count: 10 * BATCH, length: LENGTH, larger: 'rollouts' },
    { count: BATCH, length: 10 * LENGTH, larger: 'length' },
  ];
  const findings: Found[] = [];
  for (const [half, verb] of [
    ['train', 'Training'],
    ['sample', 'Sampling'],
  ] as const) {
    // Each has a backend to itself, so that the peak is its own.
    const sides: Side[] = [];
    for (const { count, length } of sizes)
      sides.push(...(await ours([{ kind: 'rollouts', half, count, length }])));
    const [base, ...timings] = (await time(sides, { warmUp: 2, timed: 9 })).map(inverted);
    const [baseFlops, ...flops] = sizes.map(({ count, length }) => count * rolloutFlops(half, length));
    timings.forEach((timing, index) => {
      const { larger } = sizes[index + 1];
      const own = found(`${half}-10x-${larger}`, `${verb}, 10× the ${larger}`, 's', timing);
      findings.push({
        ...against(own, `${BATCH} × ${LENGTH} tokens`, base),
        arithmeticRatio: flops[index] / baseFlops,
        memoryRatio: timing.peakBytes! / base.peakBytes!,
      });
    });
  }
  return findings;
}

async function flowGrpo({ ours, time }: Arena): Promise<Found[]> {
  const [step] = await time(await ours([{ kind: 'run-step' }]), { warmUp: 2, timed: 9 });
  return [found('flow-grpo', 'A whole flow-grpo step', 's', inverted(step))];
}

const LARGE_ROUNDS = { warmUp: 1, timed: 5 };
const prompts = (count: number, length: number): number[][] =>
  distinctSequences(count, length, SMOLLM2_135M.vocabulary);

/** A job of the large model, beside native PyTorch where that is there. */
async function besidePytorch(
  { ours, transformers, time }: Arena,
  job: Job,
  name: string,
  measure: string,
  tokens = 1,
): Promise<Found[]> {
  const sides = [...(await ours([job])), ...(transformers ? [await transformers(job)] : [])];
  const [own, theirs] = (await time(sides, LARGE_ROUNDS)).map((timing) => scaled(timing, tokens));
  const finding = found(name, measure, TOKENS, own);
  return [theirs ? against(finding, 'pytorch', theirs) : finding];
}

function prefill(arena: Arena): Promise<Found[]> {
  const length = 512;
  const job: Job = { kind: 'sample', prompts: prompts(1, length), tokens: 1 };
  return besidePytorch(arena, job, 'prefill', `Prefill of ${length} tokens`, length);
}

async function decode({ ours, time }: Arena): Promise<Found[]> {
  const batches = [1, 8, 64];
  const sides = await ours(
    batches.map((batch) => ({ kind: 'sample', prompts: prompts(batch, 1), tokens: 16 })),
  );
  const timings = await time(sides, LARGE_ROUNDS);
  return timings.map((timing, index) => {
    const own = found(`decode-${batches[index]}`, `Decoding at batch ${batches[index]}`, TOKENS, timing);
    return index ? against(own, 'batch 1', timings[0]) : own;
  });
}

function loraStep(arena: Arena): Promise<Found[]> {
  return besidePytorch(
    arena,
    { kind: 'lora-step', count: 4, length: 128 },
    'lora-step',
    'LoRA step on 4 × 128 tokens',
  );
}

/** With different prompts nothing can be shared, and greedy replies show that both sides run the same model. */
async function sampling({ ours, samplingPeers, time }: Arena): Promise<Found[]> {
  const batches: Replies[] = [
    { prompts: prompts(8, 32), tokens: 32, greedy: true },
    { prompts: range(8).map(() => prompts(1, 32)[0]), tokens: 32 },
  ];
  const peers = Object.keys(samplingPeers);
  const sides = await ours(batches.map((replies) => ({ kind: 'sample', ...replies })));
  for (const peer of peers) sides.push(...(await samplingPeers[peer](batches)));
  const [apart, together, ...others] = await time(sides, LARGE_ROUNDS);
  const own = [
    found('sampling', '8 rollouts of 8 prompts', TOKENS, apart),
    found('sampling-group', '8 rollouts of one prompt', TOKENS, together),
  ];
  if (peers.length === 0) return own;
  return peers.flatMap((peer, index) => {
    checkAgreement(apart, others[2 * index]);
    return own.map((each, batch) => against(each, peer, others[2 * index + batch]));
  });
}

const cases = {
  'train-step': { title: 'Training step', run: trainStep },
  'flow-grpo': { title: 'flow-grpo step', run: flowGrpo },
  scaling: { title: 'Scaling', run: scaling },
  prefill: { title: 'Prefill', isLarge: true, run: prefill },
  decode: { title: 'Decoding', isLarge: true, run: decode },
  sampling: { title: '8 rollouts', isLarge: true, run: sampling },
  'lora-step': { title: 'LoRA step', isLarge: true, run: loraStep },
} satisfies Record<string, Case>;

export type CaseName = keyof typeof cases;
export const CASES: Record<CaseName, Case> = cases;
export const CASE_NAMES = Object.keys(CASES) as CaseName[];
