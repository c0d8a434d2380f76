/** Log-probabilities of given tokens, with or without a backward pass. */
import type { Allowed } from '../trace/records';
import { Refusal } from '../trace/refusal';
import { checkFinite, checkIds, type Budget } from './budget';
import type { Decoder } from './decoder';
import { Head, type Distribution } from './head';
import { pack, scatterPairs, TokenRows } from './packing';
import type { Weights } from './weights';

export interface Sequence {
  ids: readonly number[];
  /** The positions in `ids` to score, rising. None is 0, since nothing predicts the first token. */
  targets: readonly number[];
  /** For each target, the ids that its probability is taken over. */
  allowed?: readonly Allowed[];
}

/** One sequence's share of a loss: its value, and its gradient for each of the log-probabilities. */
export type Loss = (logprobs: number[], sequence: number) => { value: number; gradient: number[] };

/** A sequence in which every token after the first is a target. */
export function wholeSequence(ids: readonly number[]): Sequence {
  return { ids, targets: ids.slice(1).map((_, index) => index + 1) };
}

interface MicroBatch {
  rows: TokenRows;
  /** For each target, the row that predicts it, its id, and what else it could have been. */
  wanted: number[];
  targetIds: number[];
  allowed: Allowed[];
  /** Which of those targets belong to which sequence. */
  spans: { index: number; first: number; end: number }[];
}

function checkSequence(
  { config }: Decoder,
  { ids, targets, allowed }: Sequence,
  { support }: Distribution,
): void {
  checkIds(ids, config.vocabulary, config.contextLength);
  targets.forEach((target, index) => {
    if (target <= (targets[index - 1] ?? 0) || target >= ids.length) {
      throw new RangeError(`Targets must rise from 1 to at most ${ids.length - 1}; found ${target}.`);
    }
    if (ids[target] >= support || allowed?.[index]?.includes(ids[target]) === false)
      throw new Refusal(`the id ${ids[target]} is one that the sampler never draws.`);
  });
}

/** Everything before a sequence's first target counts as its prompt, and is shared with its like. */
function microBatches(sequences: readonly Sequence[], passTokens: number): MicroBatch[] {
  const scored = sequences.flatMap((sequence, index) =>
    sequence.targets.length ? [{ ...sequence, index }] : [],
  );
  const demands = scored.map(({ ids, targets }) => ({
    prompt: ids.slice(0, targets[0]),
    room: targets.at(-1)! - targets[0],
  }));
  return pack(demands, passTokens).map(({ families, slots }) => {
    const batch: MicroBatch = {
      rows: new TokenRows(slots),
      wanted: [],
      targetIds: [],
      allowed: [],
      spans: [],
    };
    for (const family of families) {
      const promptRow = batch.rows.addPrompt(family);
      for (const seat of family.seats) {
        const { ids, targets, allowed, index } = scored[seat.index];
        const own = ids.slice(targets[0], targets.at(-1));
        const rows = [promptRow, ...own.map((id, offset) => batch.rows.addToken(seat, offset, id))];
        batch.spans.push({ index, first: batch.wanted.length, end: batch.wanted.length + targets.length });
        for (const [at, target] of targets.entries()) {
          batch.wanted.push(rows[target - targets[0]]);
          batch.targetIds.push(ids[target]);
          batch.allowed.push(allowed?.[at] ?? null);
        }
      }
    }
    return batch;
  });
}

export async function score(
  decoder: Decoder,
  weights: Weights,
  sequences: readonly Sequence[],
  distribution: Distribution,
  { passTokens }: Budget,
): Promise<number[][]> {
  for (const sequence of sequences) checkSequence(decoder, sequence, distribution);
  const logprobs = sequences.map((): number[] => []);
  for (const { rows, wanted, targetIds, allowed, spans } of microBatches(sequences, passTokens)) {
    const selected = decoder.infer(weights, rows, rows.count, wanted, passTokens);
    const head = new Head(decoder, weights, selected, distribution, allowed);
    const found = (await head.forward('given', Float32Array.from(targetIds))).map(({ logprob }) => logprob);
    found.forEach(checkFinite);
    for (const { index, first, end } of spans) logprobs[index] = found.slice(first, end);
  }
  return logprobs;
}

/** Adds the loss's gradient to the weights' gradients, a micro-batch at a time, and returns the loss. */
export async function forwardBackward(
  decoder: Decoder,
  weights: Weights,
  sequences: readonly Sequence[],
  distribution: Distribution,
  loss: Loss,
  { passTokens, recompute }: Budget,
): Promise<number> {
  const { backend, workspace, shape } = decoder;
  for (const sequence of sequences) checkSequence(decoder, sequence, distribution);
  let total = 0;
  for (const { rows, wanted, targetIds, allowed, spans } of microBatches(sequences, passTokens)) {
    const pass = decoder.forward(weights, rows.slice(), rows.count, recompute ? 'inputs' : 'all');
    const selected = workspace.matrix('selected', wanted.length, shape.width);
    backend.gatherRows(selected, pass.stream, workspace.upload('wanted', Uint32Array.from(wanted), 1), 0);
    const head = new Head(decoder, weights, selected, distribution, allowed);
    const logprobs = (await head.forward('given', Float32Array.from(targetIds))).map(
      ({ logprob }) => logprob,
    );

    const dLogprobs = new Float32Array(wanted.length);
    for (const { index, first, end } of spans) {
      const { value, gradient } = loss(logprobs.slice(first, end), index);
      total += value;
      dLogprobs.set(gradient, first);
    }
    // A GPU may turn a NaN into any value, so one that is known here is never sent.
    if (!dLogprobs.every(Number.isFinite)) return NaN;

    const dSelected = head.backward(dLogprobs);
    const dStream = workspace.matrix('dStream', rows.count, shape.width);
    backend.clear(dStream);
    backend.scatterRows(dStream, dSelected, workspace.upload('pairs', scatterPairs(wanted), 2), 0);
    decoder.backward(weights, pass, dStream);
  }
  return total;
}
