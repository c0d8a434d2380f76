/**
 * Causal attention along each token's path. No score matrix is stored: the forward pass keeps a running softmax, and
 * the backward pass rebuilds each weight from the saved log-sum.
 */
import { slotsOf, type Attention, type HeadShape } from '../../../backend';
import type { Matrix } from '../../../matrix';
import { FULL_GPU, reads, writes, type Launch } from '../../shader';
import { inTeams } from '../../team';
import type { Variants } from '../../variants';
import { FLASH_TEAM, inFlashTiles, type FlashKernel } from './flash';
import { PATHS } from './paths';
import { inThreads } from './threads';

type Kernel = FlashKernel | 'cacheGradient';

const BLOCK = 4;
/** A thread's sums, in values. More would spill from its registers. */
const MOST_SUMS = 64;

/** The same values, with a row for each head. */
export function byHead(matrix: Matrix, { headWidth }: HeadShape): Matrix {
  return { ...matrix, rows: (matrix.rows * matrix.cols) / headWidth, cols: headWidth, stride: headWidth };
}

const isFlash = ({ attention }: Variants): boolean => attention === 'flash16' || attention === 'flash32';

/** How many heads an item owns, out of the `heads` of each KV head, and the kernel's code for that. */
function sharing(
  kernel: Kernel,
  heads: number,
  { tokens, kvHeads, headWidth, pathCount }: Attention,
  variants: Variants,
): Pick<Launch, 'teamSize' | 'code'> & { owned: number } {
  const vectors = headWidth / 4;
  if (!isFlash(variants)) {
    // When decoding, neighbouring tokens are on different paths, and gain nothing by going together.
    const isDecoding = kernel === 'attention' && tokens.rows < 2 * pathCount;
    const owned = variants.attention === 'blocks' && !isDecoding ? BLOCK : 1;
    return { owned, code: () => PATHS + inThreads(vectors, owned)[kernel as 'attention'] };
  }
  const tallest = Math.min(
    variants.attention === 'flash32' ? 4 : 2,
    Math.floor((8 * MOST_SUMS) / headWidth) || 1,
  );
  const fills = kvHeads * Math.ceil(heads / (8 * tallest)) >= FULL_GPU;
  // A team goes over each of its paths in turn, so it should not own many.
  const tall = fills && heads / pathCount >= 4 * tallest ? tallest : 1;
  return {
    owned: 8 * tall,
    teamSize: FLASH_TEAM,
    code: () => PATHS + inFlashTiles(kernel as FlashKernel, vectors, tall),
  };
}

function launch(
  kernel: Kernel,
  bindings: Launch['bindings'],
  operands: Attention,
  variants: Variants,
): Launch {
  const { tokens, queries, cache, queryHeads, kvHeads, headWidth, headSize, mostKeys } = operands;
  const group = queryHeads / kvHeads;
  const heads = tokens.rows * (kernel === 'attention' || kernel === 'queryGradient' ? group : 1);
  const { owned, teamSize, code } = sharing(kernel, heads, operands, variants);
  const inputs = {
    tokens: reads(tokens, 'u32'),
    queries: reads(byHead(queries, operands)),
    cache: reads(cache),
  };
  return {
    name: `${kernel} ${headWidth} ${teamSize ? 'flash' : 'threads'}${owned}`,
    bindings: { ...bindings, ...inputs },
    integers: { group, kvHeads, tokenCount: tokens.rows, slots: slotsOf(cache, operands) },
    floats: { scale: headSize ** -0.5 },
    items: kvHeads * Math.ceil(heads / owned),
    teamSize,
    cost: 8 * tokens.rows * queries.cols * mostKeys,
    code,
  };
}

export function attention(operands: Attention, variants: Variants): Launch {
  const { attended, logSums, paths } = operands;
  const bindings = {
    attended: writes(byHead(attended, operands)),
    logSums: writes(logSums, 'f32'),
    paths: reads(paths, 'u32'),
  };
  return launch('attention', bindings, operands, variants);
}

/** dOut·out, for each head of each token. */
const EXPECTATIONS = /* wgsl */ `
fn share(head: u32, lane: u32) {
  var sums = vec4f(0);
  for (var i = lane; i < u.vectors; i += TEAM) { sums += load_dAttended(head, i) * load_attended(head, i); }
  let total = teamSums(sumLanes(sums), lane).y;
  if (lane == 0u) { expectations[head] = total; }
}`;

/** The gradients of `Kernels.attentionBackward`, and scratch that is shaped like the log-sums. */
export type Gradients = Record<'dQueries' | 'dCache' | 'dAttended' | 'expectations', Matrix>;

export function attentionBackward(gradients: Gradients, operands: Attention, variants: Variants): Launch[] {
  const { logSums, paths, headWidth } = operands;
  const { dCache, expectations } = gradients;
  const [dQueries, dAttended, attended] = [gradients.dQueries, gradients.dAttended, operands.attended].map(
    (each) => byHead(each, operands),
  );
  const inputs = {
    dAttended: reads(dAttended),
    logSums: reads(logSums, 'f32'),
    expectations: reads(expectations, 'f32'),
  };
  // A tile has registers for the sums of keys or of values, and not for both.
  const ofCache: Kernel[] = isFlash(variants) ? ['keyGradient', 'valueGradient'] : ['cacheGradient'];
  return [
    {
      ...inTeams('expectations', 16, variants, () => EXPECTATIONS),
      bindings: {
        expectations: writes(expectations, 'f32'),
        dAttended: reads(dAttended),
        attended: reads(attended),
      },
      integers: { vectors: headWidth / 4 },
      items: attended.rows,
      cost: 16 * attended.rows * attended.cols,
    },
    launch(
      'queryGradient',
      { dQueries: writes(dQueries), paths: reads(paths, 'u32'), ...inputs },
      operands,
      variants,
    ),
    ...ofCache.map((kernel) => launch(kernel, { dCache: writes(dCache), ...inputs }, operands, variants)),
  ];
}
