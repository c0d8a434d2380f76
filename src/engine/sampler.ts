import { range, sum } from '../trace/statistics';
import { SOFTMAX_WIDTH } from './backend';
import { checkIds } from './budget';
import type { Decoder } from './decoder';
import { Draft, type Completion, type SampleRequest, type Sampling } from './draft';
import { Head, predictionsIn } from './head';
import { sliceRows, type Matrix } from './matrix';
import { byIds } from './packing';
import { MOST_DECODED, type Inference } from './passes';
import { asDecoded, Batch } from './prefixTree';
import type { Weights } from './weights';

/** A GPU draws this many tokens for each read-back. Those past a stop token are wasted. */
const TOKENS_A_READ = 8;

/** Moves waiting drafts, from the end of their list, to the live ones, for as long as the cache has room to finish all. */
function admit(batch: Batch, live: Draft[], waiting: Draft[], most: number): void {
  const { tree, weights } = batch;
  const stillNeeded = ({ slots, path }: Draft): number => slots - path.length;
  let promised = live.reduce((total, draft) => total + stillNeeded(draft), 0);
  while (waiting.length > 0 && live.length < most) {
    const draft = waiting.at(-1)!;
    draft.path = tree.find(weights, draft.ids);
    const fits = (): boolean => promised + stillNeeded(draft) <= tree.free;
    if (!fits())
      tree.keepOnly(
        weights,
        [draft, ...live].map(({ path }) => path),
      );
    if (!fits()) return;
    batch.add(draft.path, draft.ids);
    promised += stillNeeded(draft);
    live.push(waiting.pop()!);
  }
}

/** Launches the work of one more token for each draft. Returns the softmax that will hold them. */
function draw(decoder: Decoder, inference: Inference, drafts: Draft[], sampling: Sampling): Matrix {
  const allowed = drafts.map((draft) => draft.allowed);
  const head = new Head(
    decoder,
    inference.weights,
    decoder.infer({ ...inference, goesOn: true }),
    sampling,
    allowed,
    'sampling',
  );
  const cues = Float32Array.from(drafts.flatMap((draft) => draft.drawCues()));
  head.fold(sampling.temperature === 0 ? 'greedy' : 'sampled', cues);
  return head.softmax;
}

/** Draws several tokens for each draft, feeding each back on the device, and only then reads them. */
async function drawAhead(decoder: Decoder, batch: Batch, live: Draft[], sampling: Sampling): Promise<void> {
  const { backend, workspace } = decoder;
  const { tree, weights } = batch;
  const runs = live.map((draft) => {
    const lent = range(Math.min(TOKENS_A_READ - 1, draft.slots - draft.path.length)).map(() => tree.lend());
    return { draft, lent, path: [...draft.path, ...lent] };
  });
  const steps = range(TOKENS_A_READ)
    .map((step) => runs.filter(({ lent }) => lent.length >= step))
    .filter((going) => going.length > 0);
  const draws = sum(steps.map((going) => going.length));
  const drawn = workspace.matrix('drawn', draws, SOFTMAX_WIDTH, 'f32', TOKENS_A_READ * MOST_DECODED);

  let [logged, chosen] = [0, undefined as Matrix | undefined];
  steps.forEach((going, step) => {
    const rows = going.map((run) => ({
      id: step && steps[step - 1].indexOf(run),
      position: run.draft.path.length + step - 1,
      path: run.path,
      isDecoded: !!decoder.decoding,
    }));
    const drafts = going.map(({ draft }) => draft);
    chosen = draw(decoder, step ? { weights, tree, rows, wanted: rows, chosen } : batch, drafts, sampling);
    backend.combine(sliceRows(drawn, logged, going.length), chosen, 0, 1);
    logged += going.length;
  });

  const predictions = predictionsIn(await backend.read(drawn)).values();
  steps.forEach((going, step) => {
    for (const { draft, lent } of going) {
      const prediction = predictions.next().value!;
      if (!draft.isDone) draft.accept(prediction);
      if (step === lent.length) continue;
      if (draft.isDone) tree.takeBack(lent[step]);
      else tree.settle(weights, draft.path, draft.ids.at(-1)!, lent[step]);
    }
  });
}

/** Each pass adds a token to every live reply. When one ends, a waiting one takes its place. */
export async function sample(
  decoder: Decoder,
  weights: Weights,
  requests: readonly SampleRequest[],
  sampling: Sampling,
): Promise<Completion[]> {
  const { backend, config } = decoder;
  for (const { prompt } of requests) checkIds(prompt, config.vocabulary, config.contextLength - 1);
  const inCache = decoder.decoding ? asDecoded : (id: number): number => id;
  const drafts = requests.map((request) => new Draft(request, sampling, config.contextLength, inCache));
  const waiting = drafts.filter(({ isDone }) => !isDone).sort((a, b) => byIds(b.ids, a.ids));
  const tree = decoder.treeFor(waiting.map(({ slots }) => slots));

  let live: Draft[] = [];
  while (live.length + waiting.length > 0) {
    const batch = new Batch(tree, weights);
    for (const { path, ids } of live) batch.add(path, ids);
    // Each live reply holds a recurrent state, and one more is needed to get from pass to pass.
    admit(batch, live, waiting, Math.min(decoder.budget.passTokens, (tree.states?.count ?? Infinity) - 1));
    for (const { path, ids } of live) batch.want(path, ids, ids.length - 1);

    // A guide has to see each token before it can say what may follow.
    if (backend.gpu && !live.some(({ guide }) => guide)) await drawAhead(decoder, batch, live, sampling);
    else {
      const predictions = predictionsIn(await backend.read(draw(decoder, batch, live, sampling)));
      live.forEach((draft, index) => draft.accept(predictions[index]));
    }
    live = live.filter(({ isDone }) => !isDone);
  }
  return drafts.map(({ completion }) => completion);
}
