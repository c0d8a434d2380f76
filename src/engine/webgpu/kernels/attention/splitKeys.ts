/**
 * Attention in decoding, where there are few queries and many keys. The keys are dealt out eight at a time to `SPLITS`
 * teams, each of which keeps a softmax of its own, and a second kernel merges those. The deal goes by position, so a
 * result is the same in any batch, and the dispatches are the same at any length.
 */
import type { Lowering } from '../../../accelerator';
import { slotsOf, TOKEN, type Attention } from '../../../backend';
import type { Matrix } from '../../../matrix';
import { reads, unrolled, writes, type Launch } from '../../shader';
import { lowering, loweringOperands } from '../lora';
import { byHead } from './launch';

export const SPLITS = 16;
const TEAM = 32;

/** A team has up to four queries of one KV head, one in each lane of a vector. Four threads share a key's score. */
function splitting(vectors: number, owned: number): string {
  const eachOwned = (line: (j: number) => string): string => unrolled(owned, line);
  const eachColumn = (line: (c: number, column: string) => string): string =>
    unrolled(
      Math.ceil(vectors / TEAM),
      (c) => `if (lane + ${TEAM * c}u < ${vectors}u) { ${line(c, `lane + ${TEAM * c}u`)} }`,
    );
  return /* wgsl */ `
var<workgroup> quarters: array<vec4f, ${TEAM}>;

fn run(item: u32, lane: u32) {
  let split = item % ${SPLITS}u;
  let four = item / ${SPLITS}u % u.blocks;
  let kvHead = item / ${SPLITS}u / u.blocks % u.kvHeads;
  let token = item / ${SPLITS}u / u.blocks / u.kvHeads;
  let path = load_tokens(token, ${TOKEN.path}u);
  let last = load_tokens(token, ${TOKEN.position}u);
  if (8u * split > last) { return; }
  let heads = (token * u.kvHeads + kvHead) * u.group + min(4u * four + vec4u(0, 1, 2, 3), vec4u(u.group - 1u));
  var peak = vec4f(LOWEST);
  var total = vec4f(0);
  ${eachOwned((j) => unrolled(Math.ceil(vectors / TEAM), (c) => `var sum${j}_${c} = vec4f(0);`))}
  for (var start = 8u * split; start <= last; start += ${8 * SPLITS}u) {
    let key = kvHead * u.slots + paths[path + min(start + lane / 4u, last)];
    ${eachOwned((j) => `var dot${j} = vec4f(0);`)}
    for (var i = lane % 4u; i < ${vectors}u; i += 4u) {
      let k = load_cache(key, i);
      ${eachOwned((j) => `dot${j} = fma(load_queries(heads[${j}], i), k, dot${j});`)}
    }
    quarters[lane] = vec4f(${unrolled(4, (j) => (j < owned ? `sumLanes(dot${j})` : '0.0'), ', ')});
    workgroupBarrier();
    ${unrolled(8, (n) => `let score${n} = (${unrolled(4, (q) => `quarters[${4 * n + q}]`, ' + ')}) * u.scale;`)}
    workgroupBarrier();
    // A place past the end repeats the last key, and so cannot raise the peak.
    let old = peak;
    ${unrolled(8, (n) => `peak = max(peak, score${n});`)}
    let kept = safeExp4(old - peak);
    total *= kept;
    ${eachColumn((c) => eachOwned((j) => `sum${j}_${c} *= kept[${j}];`))}
    ${unrolled(
      8,
      (n) => `{
      let weight = select(vec4f(0), safeExp4(score${n} - peak), start + ${n}u <= last);
      let value = (u.kvHeads + kvHead) * u.slots + paths[path + min(start + ${n}u, last)];
      total += weight;
      ${eachColumn((c, column) => `let v = load_cache(value, ${column}); ${eachOwned((j) => `sum${j}_${c} = fma(v, vec4f(weight[${j}]), sum${j}_${c});`)}`)}
    }`,
    )}
  }
  ${eachOwned(
    (j) => `let part${j} = heads[${j}] * ${SPLITS}u + split;
  ${eachColumn((c, column) => `store_splits(part${j}, ${column}, sum${j}_${c});`)}
  if (lane == 0u) { store_splits(part${j}, ${vectors}u, vec4f(peak[${j}], total[${j}], 0.0, 0.0)); }`,
  )}
}`;
}

/** An item is one head of one token. */
const merging = (
  vectors: number,
  lowers: boolean,
): string => /* wgsl */ `${lowers ? lowering(vectors, TEAM) : ''}
fn run(head: u32, lane: u32) {
  let token = head / u.queryHeads;
  let first = head * ${SPLITS}u;
  let end = first + min(${SPLITS}u, load_tokens(token, ${TOKEN.position}u) / 8u + 1u);
  var peak = LOWEST;
  for (var part = first; part < end; part++) { peak = max(peak, load_splits(part, ${vectors}u).x); }
  for (var column = lane; column < ${vectors}u; column += ${TEAM}u) {
    var total = 0.0;
    var sum = vec4f(0);
    for (var part = first; part < end; part++) {
      let softmax = load_splits(part, ${vectors}u);
      let weight = safeExp(softmax.x - peak);
      total = fma(softmax.y, weight, total);
      sum = fma(load_splits(part, column), vec4f(weight), sum);
    }
    store_attended(head, column, sum / total);
    ${lowers ? 'made[column] = sum / total;' : ''}
  }
  ${lowers ? `lower(token, head % u.queryHeads, head % u.queryHeads * ${vectors}u, ${vectors}u, lane);` : ''}
}`;

/** `splits` is scratch: [heads × SPLITS, headWidth + 4]. Each row is a weighted sum of values, its peak and its total. */
export function attendInSplits(operands: Attention, splits: Matrix, down?: Lowering): Launch[] {
  const { tokens, paths, queries, cache, attended, queryHeads, kvHeads, headWidth, headSize, mostKeys } =
    operands;
  const group = queryHeads / kvHeads;
  const [owned, blocks, vectors] = [Math.min(4, group), Math.ceil(group / 4), headWidth / 4];
  const lowered = loweringOperands(down);
  const inTokens = { tokens: reads(tokens, 'u32') };
  return [
    {
      name: `attention ${headWidth} split${owned}`,
      bindings: {
        ...{ splits: writes(splits), queries: reads(byHead(queries, operands)), cache: reads(cache) },
        ...{ paths: reads(paths, 'u32'), ...inTokens },
      },
      integers: { group, blocks, kvHeads, slots: slotsOf(cache, operands) },
      floats: { scale: headSize ** -0.5 },
      items: tokens.rows * kvHeads * blocks * SPLITS,
      teamSize: TEAM,
      cost: 8 * tokens.rows * queries.cols * mostKeys,
      code: () => splitting(vectors, owned),
    },
    {
      name: `merge ${headWidth}${down ? ' lowered' : ''}`,
      bindings: {
        attended: writes(byHead(attended, operands)),
        splits: reads(splits),
        ...inTokens,
        ...lowered.bindings,
      },
      integers: { queryHeads, ...lowered.integers },
      items: tokens.rows * queryHeads,
      teamSize: TEAM,
      cost: 16 * splits.rows * splits.cols,
      code: () => merging(vectors, !!down),
    },
  ];
}
