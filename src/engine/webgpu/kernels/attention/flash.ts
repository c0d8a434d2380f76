/**
 * Flash attention. A team of 8 × 8 threads owns 8·`tall` heads, and meets 32 others at a time in two small products:
 * first their scores, and then a sum of the others, weighted by those. Every head is a row of its matrix here.
 *
 * A thread has the own heads `mine` + 8r and the other heads `column` + 8j, and of each sum every eighth vector.
 * Keys are met by position, and one that a query does not see adds exactly 0, so a result is the same in any team.
 */
import { unrolled } from '../../shader';
import { ADD_ROW } from '../matmul/blocks';

export const FLASH_TEAM = 64;

export type FlashKernel = 'attention' | 'queryGradient' | 'keyGradient' | 'valueGradient';

/** A staged row is 8 vectors and a spare one, which makes neighbours read from different banks. */
const ROW = 9;

export function inFlashTiles(kernel: FlashKernel, vectors: number, tall: number): string {
  const eachOwn = (line: (r: number) => string): string => unrolled(tall, line);
  const ownVector = (type: string, value: (r: number) => string): string =>
    `${type}(${unrolled(4, (r) => value(Math.min(r, tall - 1)), ', ')})`;
  const otherVector = (value: (j: number) => string): string => `vec4f(${unrolled(4, value, ', ')})`;
  const eachColumn = (line: (c: number, column: string) => string): string =>
    unrolled(Math.ceil(vectors / 8), (c) => line(c, `min(column + ${8 * c}u, ${vectors - 1}u)`));

  /** Defines `name`: the dot products of the own rows of one matrix with the other rows of another. */
  const products = (name: string, ofOwn: string, ofOthers: string): string => /* wgsl */ `
fn ${name}(own: vec4u, firstOther: u32, mine: u32, column: u32) -> mat4x4f {
  ${eachOwn((r) => `var s${r} = vec4f(0);`)}
  for (var first = 0u; first < ${vectors}u; first += 8u) {
    let at = min(first + column, ${vectors - 1}u);
    ${eachOwn((r) => `ownTile[${ROW}u * (mine + ${8 * r}u) + column] = select(vec4f(0), load_${ofOwn}(own[${r}], at), at == first + column);`)}
    ${unrolled(4, (j) => `otherTile[${ROW}u * (mine + ${8 * j}u) + column] = load_${ofOthers}(firstOther + others[mine + ${8 * j}u], at);`)}
    workgroupBarrier();
    for (var i = 0u; i < 8u; i++) {
      let y = transpose(mat4x4f(${unrolled(4, (j) => `otherTile[${ROW}u * (column + ${8 * j}u) + i]`, ', ')}));
      ${eachOwn((r) => `s${r} = addRow(s${r}, ownTile[${ROW}u * (mine + ${8 * r}u) + i], y);`)}
    }
    workgroupBarrier();
  }
  return ${ownVector('mat4x4f', (r) => `s${r}`)};
}`;

  /** Shares each thread's weights, and adds the weighted other rows of `matrix`. Neighbours read neighbouring vectors. */
  const addWeighted = (
    weight: (r: number) => string,
    matrix: string,
    firstOther: string,
  ): string => /* wgsl */ `
      ${eachOwn((r) => `weights[${ROW}u * (mine + ${8 * r}u) + column] = select(vec4f(0), ${weight(r)}, meets${r});`)}
      workgroupBarrier();
      for (var i = 0u; i < 8u; i++) {
        ${eachOwn((r) => `let w${r} = weights[${ROW}u * (mine + ${8 * r}u) + i];`)}
        total += ${ownVector('vec4f', (r) => `sumLanes(w${r})`)};
        ${unrolled(4, (j) => `let row${j} = ${firstOther} + others[i + ${8 * j}u];`)}
        ${eachColumn(
          (
            c,
            column,
          ) => `let y${c} = mat4x4f(${unrolled(4, (j) => `load_${matrix}(row${j}, ${column})`, ', ')});
        ${eachOwn((r) => `sum${r}_${c} = addRow(sum${r}_${c}, w${r}, y${c});`)}`,
        )}
      }
      workgroupBarrier();`;

  const storeSums = (matrix: string, row: (r: number) => string, factor: (r: number) => string): string =>
    eachOwn(
      (r) => `if (first + mine + ${8 * r}u <= last) {
    ${eachColumn((c, column) => `if (column + ${8 * c}u < ${vectors}u) { store_${matrix}(${row(r)}, ${column}, sum${r}_${c} * ${factor(r)}); }`)}
  }`,
    );

  /** `count` is how many heads of one KV head can be owned. */
  const opening = (count: string): string => /* wgsl */ `${ADD_ROW}
var<workgroup> ownTile: array<vec4f, ${8 * tall * ROW}>;
var<workgroup> otherTile: array<vec4f, ${32 * ROW}>;
var<workgroup> weights: array<vec4f, ${8 * tall * ROW}>;
var<workgroup> peaks: array<vec4f, ${FLASH_TEAM}>;
var<workgroup> others: array<u32, 32>;

fn run(item: u32, lane: u32) {
  let mine = lane / 8u;
  let column = lane % 8u;
  let kvHead = item % u.kvHeads;
  let keys = kvHead * u.slots;
  let values = (u.kvHeads + kvHead) * u.slots;
  let first = item / u.kvHeads * ${8 * tall}u;
  let last = min(first + ${8 * tall}u, ${count}) - 1u;
  let owned = min(first + mine + vec4u(0, 8, 16, 24), vec4u(last));
  var total = vec4f(0);
  ${eachOwn((r) => eachColumn((c) => `var sum${r}_${c} = vec4f(0);`))}`;

  const overKeys = (before: string, step: string, after: string): string => /* wgsl */ `
${products('scoresOf', 'queries', 'cache')}${opening('u.tokenCount * u.group')}
  let heads = ${ownVector('vec4u', (r) => `headOf(owned[${r}], kvHead)`)};
  ${before}
  var next = 0u;
  for (var token = first / u.group; token <= last / u.group; token = next) {
    let along = runFrom(token, last / u.group);
    ${eachOwn((r) => `let seen${r} = keysSeen(owned[${r}] / u.group, token, along.end);`)}
    for (var start = 0u; start < along.keys; start += 32u) {
      if (lane < 32u) { others[lane] = paths[along.path + min(start + lane, along.keys - 1u)]; }
      workgroupBarrier();
      ${eachOwn((r) => `let meets${r} = start + column + vec4u(0, 8, 16, 24) < vec4u(seen${r});`)}
      let scores = scoresOf(heads, keys, mine, column) * u.scale;
      ${step}
    }
    next = along.end;
  }
  ${after}
}`;

  /** Each key gathers from the queries that read it, so no two threads write one place. */
  const overQueries = (step: string, after: string): string => /* wgsl */ `
${products('scoresOf', 'cache', 'queries')}${opening('u.tokenCount')}
  ${eachOwn((r) => `let end${r} = readersEnd(owned[${r}], owned[${r}]);`)}
  let end = readersEnd(first, last);
  for (var start = first * u.group; start < end; start += 32u) {
      if (lane < 32u) { others[lane] = headOf(min(start + lane, end - 1u), kvHead); }
      workgroupBarrier();
      let readers = start + column + vec4u(0, 8, 16, 24);
      ${eachOwn((r) => `let meets${r} = (readers >= vec4u(owned[${r}] * u.group)) & (readers < vec4u(end${r}));`)}
      let scores = scoresOf(keys + owned, 0u, mine, column) * u.scale;
      let logSum = ${otherVector((j) => `logSums[others[column + ${8 * j}u]]`)};
      ${step}
  }
  ${after}
}`;

  // A score's gradient is p·(dp − expected), where p is its weight, dp = dOut·value and expected = dOut·out.
  switch (kernel) {
    case 'attention':
      return overKeys(
        'var peak = vec4f(LOWEST);',
        `peaks[lane] = ${ownVector('vec4f', (r) => `maxLane(select(vec4f(LOWEST), scores[${r}], meets${r}))`)};
      workgroupBarrier();
      let old = peak;
      for (var i = 0u; i < 8u; i++) { peak = max(peak, peaks[8u * mine + i]); }
      let kept = select(safeExp4(old - peak), vec4f(1), old == peak);
      total *= kept;
      ${eachOwn((r) => eachColumn((c) => `sum${r}_${c} *= kept[${r}];`))}
      ${addWeighted((r) => `safeExp4(scores[${r}] - peak[${r}])`, 'cache', 'values')}`,
        `${storeSums(
          'attended',
          (r) => `heads[${r}]`,
          (r) => `(1.0 / total[${r}])`,
        )}
  ${eachOwn((r) => `if (column == 0u && first + mine + ${8 * r}u <= last) { logSums[heads[${r}]] = peak[${r}] + log(total[${r}]); }`)}`,
      );
    case 'queryGradient':
      return (
        products('slopesOf', 'dAttended', 'cache') +
        overKeys(
          eachOwn(
            (r) => `let logSum${r} = logSums[heads[${r}]]; let expected${r} = expectations[heads[${r}]];`,
          ),
          `let slopes = slopesOf(heads, values, mine, column);
      ${addWeighted((r) => `safeExp4(scores[${r}] - logSum${r}) * (slopes[${r}] - expected${r})`, 'cache', 'keys')}`,
          storeSums(
            'dQueries',
            (r) => `heads[${r}]`,
            () => 'u.scale',
          ),
        )
      );
    case 'keyGradient':
      return (
        products('slopesOf', 'cache', 'dAttended') +
        overQueries(
          `let slopes = slopesOf(values + owned, 0u, mine, column);
      let expected = ${otherVector((j) => `expectations[others[column + ${8 * j}u]]`)};
      ${addWeighted((r) => `safeExp4(scores[${r}] - logSum) * (slopes[${r}] - expected)`, 'queries', '0u')}`,
          storeSums(
            'dCache',
            (r) => `keys + owned[${r}]`,
            () => 'u.scale',
          ),
        )
      );
    case 'valueGradient':
      return overQueries(
        addWeighted((r) => `safeExp4(scores[${r}] - logSum)`, 'dAttended', '0u'),
        storeSums(
          'dCache',
          (r) => `values + owned[${r}]`,
          () => '1.0',
        ),
      );
  }
}
