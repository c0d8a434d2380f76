/** The short causal convolution of a DeltaNet. An item is four channels of one strand. */
import type { Matrix } from '../../../matrix';
import type { Convolution } from '../../../recurrence/kernels';
import { reads, unrolled, writes, type Launch } from '../../shader';
import { alongStrand } from './walk';

const FORWARD = /* wgsl */ `
      let x = load_x(row, column);
      let sum = fma(taps[3], x, fma(taps[2], tail2, fma(taps[1], tail1, taps[0] * tail0)));
      store_sums(row, column, sum);
      store_out(row, column, sum / (1.0 + safeExp4(-sum)));
      tail0 = tail1; tail1 = tail2; tail2 = x;`;

/** Here a tail is what later tokens add to the gradient of one of the last three inputs. */
const BACKWARD = /* wgsl */ `
      let sum = load_sums(row, column);
      let open = 1.0 / (1.0 + safeExp4(-sum));
      let d = load_x(row, column) * (open + sum * open * (1.0 - open));
      store_out(row, column, fma(taps[3], d, tail2));
      tail2 = fma(taps[2], d, tail1); tail1 = fma(taps[1], d, tail0); tail0 = taps[0] * d;`;

const code = (isBack: boolean): string => /* wgsl */ `
fn run(item: u32) {
  let strand = item / u.vectors;
  let column = item % u.vectors;
  let taps = transpose(mat4x4f(${unrolled(4, (i) => `load_weight(4u * column + ${i}u, 0u)`, ', ')}));
  ${alongStrand(isBack, {
    open: unrolled(
      3,
      (i) =>
        `var tail${i} = vec4f(0); if (start != 0u) { tail${i} = load_tails(3u * start - ${3 - i}u, column); }`,
    ),
    step: isBack ? BACKWARD : FORWARD,
    close: unrolled(3, (i) => {
      const place = `3u * finish - ${3 - i}u, column`;
      return `store_tails(${place}, select(tail${i}, tail${i} + load_tails(${place}), adds));`;
    }),
  })}
}`;

/** Going back, `out` is the gradient of the input, and `x` that of the output. */
export function convolve(
  isBack: boolean,
  out: Matrix,
  x: Matrix,
  { walk, weight, tails, sums }: Convolution,
): Launch {
  return {
    name: isBack ? 'convolveBackward' : 'convolve',
    bindings: {
      ...{ out: writes(out), sums: writes(sums), tails: writes(tails) },
      ...{ x: reads(x), weight: reads(weight), walk: reads(walk.table, 'u32') },
    },
    integers: { vectors: out.cols / 4 },
    items: (walk.strands * out.cols) / 4,
    cost: 64 * out.rows * out.cols,
    code: () => code(isBack),
  };
}
