/** y = weight · x / √(mean(x²) + ε). An item is a row. */
import type { Norm } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { inTeams } from '../team';
import type { Variants } from '../variants';

const EACH = 'for (var i = lane; i < u.vectors; i += TEAM)';

const SCALE = /* wgsl */ `
  var squares = vec4f(0);
  ${EACH} { squares += load_x(row, i) * load_x(row, i); }
  let scale = 1.0 / sqrt(teamSums(sumLanes(squares), lane).y / u.size + u.epsilon);`;

const FORWARD = /* wgsl */ `
fn share(row: u32, lane: u32) {${SCALE}
  ${EACH} { store_out(row, i, load_x(row, i) * scale * load_weight(0u, i)); }
}`;

const BACKWARD = /* wgsl */ `
// With x̂ = x / rms and g = dy·weight: dx += (g − x̂·mean(g·x̂)) / rms, and dy becomes dy·x̂.
fn share(row: u32, lane: u32) {${SCALE}
  var along = vec4f(0);
  ${EACH} { along += load_dOut(row, i) * load_weight(0u, i) * load_x(row, i); }
  let pull = teamSums(sumLanes(along), lane).y * scale / u.size;
  ${EACH} {
    let unit = load_x(row, i) * scale;
    let d = load_dOut(row, i);
    store_dX(row, i, load_dX(row, i) + (d * load_weight(0u, i) - unit * pull) * scale);
    store_dOut(row, i, d * unit);
  }
}`;

function overRows(
  outputs: Launch['bindings'],
  { x, weight, size, epsilon }: Norm,
): Omit<Launch, 'name' | 'code'> {
  return {
    bindings: { ...outputs, x: reads(x), weight: reads(weight) },
    integers: { vectors: x.cols / 4 },
    floats: { size, epsilon },
    items: x.rows,
    cost: 64 * x.rows * x.cols,
  };
}

export function rmsNorm(out: Matrix, norm: Norm, variants: Variants): Launch {
  return { ...overRows({ out: writes(out) }, norm), ...inTeams('rmsNorm', 64, variants, () => FORWARD) };
}

export function rmsNormBackward(dX: Matrix, dOut: Matrix, norm: Norm, variants: Variants): Launch {
  const outputs = { dX: writes(dX), dOut: writes(dOut) };
  return { ...overRows(outputs, norm), ...inTeams('rmsNormBackward', 64, variants, () => BACKWARD) };
}
