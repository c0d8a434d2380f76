/**
 * What happens to a product's sums before they are stored: LoRA's update, the bias, the residual and SwiGLU. Columns
 * are finished in pairs of blocks. A pair is two neighbours, or for SwiGLU a block of gates and its block of ups.
 */
import type { Projection } from '../../../backend';
import { reads, unrolled, writes } from '../../shader';
import { updateOperands, UPDATES, type Operands } from '../lora';
import { inRows, rowsOf } from './blocks';

export type Extras = Pick<Projection, 'bias' | 'residual' | 'lora' | 'gated'>;

/** The update is a few more steps of depth, with `low` for A and the module's own B. */
const ADD_UPDATE = /* wgsl */ `${UPDATES}
fn addUpdate(sums: mat4x4f, row: u32, column: u32) -> mat4x4f {
  let update = updateOf(column);
  var c = sums;
  for (var k = 0u; k < update.ranks; k++) {
    let x = ${rowsOf('low', inRows, 'update.firstRank + k')};
    c = addProduct(c, x * update.scale, transpose(weightsOf(update, column, k)));
  }
  return c;
}`;

export const pairing = (isGated: boolean): string => /* wgsl */ `
fn columnOf(pair: u32, side: u32) -> u32 {
  let inside = min(pair, u.pairs - 1u);
  return ${isGated ? 'inside + side * u.pairs' : '2u * inside + side'};
}`;

export function finishing({ bias, residual, lora, gated }: Extras): string {
  const updated = (sums: string, side: number): string =>
    lora ? `addUpdate(${sums}, row, columnOf(pair, ${side}u))` : sums;
  return /* wgsl */ `${lora ? ADD_UPDATE : ''}${pairing(!!gated)}

fn storeSums(row: u32, column: u32, sums: vec4f) -> vec4f {
  var value = sums * u.scale;
  if (u.accumulate != 0u) { value += load_out(row, column); }
  ${bias ? 'value += load_bias(0u, column);' : ''}
  ${residual ? 'value += load_residual(row, column);' : ''}
  store_out(row, column, value);
  return value;
}

fn finishRow(row: u32, pair: u32, left: vec4f, right: vec4f) {
  if (row >= u.rows) { return; }
  let first = storeSums(row, columnOf(pair, 0u), left);
  let second = storeSums(row, columnOf(pair, 1u), right);
  ${gated ? 'store_gated(row, pair, first / (1.0 + safeExp4(-first)) * second);' : ''}
}

fn finish(row: u32, pair: u32, left: mat4x4f, right: mat4x4f) {
  if (pair >= u.pairs || 4u * row >= u.rows) { return; }
  let first = ${updated('left', 0)};
  let second = ${updated('right', 1)};
  ${unrolled(4, (i) => `finishRow(4u * row + ${i}u, pair, first[${i}], second[${i}]);`)}
}`;
}

/** What `finishing` reads. */
export function operandsOf({ bias, residual, lora, gated }: Extras): Operands {
  const updates = updateOperands(lora);
  const bindings = {
    ...(bias && { bias: reads(bias) }),
    ...(residual && { residual: reads(residual) }),
    ...(gated && { gated: writes(gated) }),
  };
  return { ...updates, bindings: { ...bindings, ...updates.bindings } };
}
