/** Log-probabilities of given tokens, with or without a backward pass. */
import type { Allowed } from '../trace/records';
import { Refusal } from '../trace/refusal';
import { checkFinite, checkIds } from './budget';
import type { Decoder } from './decoder';
import { FORCED, forcedId, Head, type Distribution, type Purpose } from './head';
import type { Matrix } from './matrix';
import { microBatches } from './microBatches';
import { byIds, scatterPairs, type Path } from './packing';
import { Batch } from './prefixTree';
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

/** What a sequence needs of the model. A forced target needs nothing: its probability is 1 whatever the weights. */
interface Reading {
  sequence: number;
  /** Up to the token before the last choice. */
  ids: readonly number[];
  choices: { target: number; position: number; id: number; allowed: Allowed }[];
  /** One for each target, filled in as they are found. */
  logprobs: number[];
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

function readingsOf(decoder: Decoder, sequences: readonly Sequence[], distribution: Distribution): Reading[] {
  for (const sequence of sequences) checkSequence(decoder, sequence, distribution);
  return sequences.map(({ ids, targets, allowed }, sequence) => {
    const choices = targets
      .map((position, target) => ({
        target,
        position,
        id: ids[position],
        allowed: allowed?.[target] ?? null,
      }))
      .filter((choice) => forcedId(choice.allowed) === undefined);
    const logprobs = targets.map(() => FORCED.logprob);
    return { sequence, ids: ids.slice(0, choices.at(-1)?.position ?? 0), choices, logprobs };
  });
}

const inOrderOfWork = (readings: Reading[]): Reading[] =>
  readings.filter(({ choices }) => choices.length > 0).sort((a, b) => byIds(a.ids, b.ids));

/** Fills in the log-probabilities of these readings, from the stream before each of their choices. */
async function predict(
  decoder: Decoder,
  weights: Weights,
  selected: Matrix,
  distribution: Distribution,
  readings: Reading[],
  purpose: Purpose,
): Promise<Head> {
  const choices = readings.flatMap((reading) => reading.choices);
  const head = new Head(
    decoder,
    weights,
    selected,
    distribution,
    choices.map(({ allowed }) => allowed),
    purpose,
  );
  const predictions = await head.forward('given', new Float32Array(choices.map(({ id }) => id)));
  let at = 0;
  for (const { choices, logprobs } of readings)
    for (const { target } of choices) logprobs[target] = predictions[at++].logprob;
  return head;
}

/** Packs sequences into batches that fit the KV cache. Each batch must run before the next is asked for. */
export function* batchesOf<T extends Pick<Sequence, 'ids'>>(
  decoder: Decoder,
  weights: Weights,
  sequences: readonly T[],
  wantedIn: (sequence: T) => readonly number[],
): Generator<{ batch: Batch; taken: T[] }> {
  const waiting = sequences.toSorted((a, b) => byIds(a.ids, b.ids)).reverse();
  const tree = decoder.treeFor(waiting.map(({ ids }) => ids.length));
  while (waiting.length > 0) {
    const [batch, taken] = [new Batch(tree, weights), [] as T[]];
    while (waiting.length > 0) {
      const [{ ids }, wanted] = [waiting.at(-1)!, wantedIn(waiting.at(-1)!)];
      const path: Path = tree.find(weights, ids);
      const lacksRoom = ids.length - path.length > tree.free;
      if (taken.length > 0 && (lacksRoom || batch.wanted.length + wanted.length > decoder.budget.passTokens))
        break;
      if (lacksRoom) tree.keepOnly(weights, [path]);
      batch.add(path, ids);
      for (const position of wanted) batch.want(path, ids, position);
      taken.push(waiting.pop()!);
    }
    yield { batch, taken };
  }
}

export async function score(
  decoder: Decoder,
  weights: Weights,
  sequences: readonly Sequence[],
  distribution: Distribution,
): Promise<number[][]> {
  const readings = readingsOf(decoder, sequences, distribution);
  const before = ({ choices }: Reading): number[] => choices.map(({ position }) => position - 1);
  for (const { batch, taken } of batchesOf(decoder, weights, inOrderOfWork(readings), before)) {
    await predict(decoder, weights, decoder.infer(batch), distribution, taken, 'scoring');
    for (const { logprobs } of taken) logprobs.forEach(checkFinite);
  }
  return readings.map(({ logprobs }) => logprobs);
}

/** Adds the loss's gradient to the weights' gradients, a micro-batch at a time, and returns the loss. */
export async function forwardBackward(
  decoder: Decoder,
  weights: Weights,
  sequences: readonly Sequence[],
  distribution: Distribution,
  loss: Loss,
): Promise<number> {
  const { backend, workspace, shape, budget } = decoder;
  const readings = readingsOf(decoder, sequences, distribution);
  let total = 0;
  for (const { choices, logprobs, sequence } of readings)
    if (choices.length === 0 && logprobs.length > 0) total += loss(logprobs, sequence).value;

  for (const { rows, members, paths } of microBatches(inOrderOfWork(readings), budget.passTokens)) {
    const pass = decoder.forward(weights, rows);
    const wanted = members.flatMap(({ choices }, at) =>
      choices.map(({ position }) => paths[at][position - 1]),
    );
    const selected = workspace.matrix('selected', wanted.length, shape.width);
    backend.gatherRows(selected, pass.output, workspace.upload('wanted', new Uint32Array(wanted), 1), 0);
    const head = await predict(decoder, weights, selected, distribution, members, 'training');

    const dLogprobs = members.flatMap(({ choices, logprobs, sequence }) => {
      const { value, gradient } = loss(logprobs, sequence);
      total += value;
      return choices.map(({ target }) => Math.fround(gradient[target]));
    });
    // A GPU may turn a NaN into any value, so one that is known here is never sent.
    if (!dLogprobs.every(Number.isFinite)) return NaN;

    const dSelected = head.backward(new Float32Array(dLogprobs));
    const dStream = workspace.matrix('dStream', rows.length, shape.width);
    backend.clear(dStream);
    backend.scatterRows(dStream, dSelected, workspace.upload('pairs', scatterPairs(wanted), 2), 0);
    decoder.backward(weights, pass, dStream);
  }
  return total;
}
