/** A shader may have only 8 bindings, and a scan has more operands. So those that lie in one storage share a binding. */
import { matrixOver, type Matrix } from '../../../matrix';
import { reads, writes, type Launch } from '../../shader';

export interface Shared extends Required<Pick<Launch, 'bindings' | 'integers'>> {
  /** Which operands there are and what they share, for the pipeline's name. */
  pattern: string;
  /**
   * Each input `x` has `get_x(row, column)` and `four_x(row, column)`, and each output `set_x(row, column, value)`.
   * Columns count values.
   */
  code: string;
}

export function sharing(outputs: Record<string, Matrix | undefined>, inputs: typeof outputs): Shared {
  const shared: Shared = { bindings: {}, integers: {}, pattern: '', code: '' };
  const { bindings } = shared;
  for (const [name, matrix] of Object.entries({ ...outputs, ...inputs })) {
    if (!matrix) continue;
    const array =
      Object.keys(bindings).find((other) => bindings[other].matrix.storage === matrix.storage) ??
      `${name}All`;
    const whole = matrixOver(matrix.storage, 0, 0);
    bindings[array] ??= name in outputs ? writes(whole, 'f32') : reads(whole);
    Object.assign(shared.integers, { [`${name}Start`]: matrix.offset, [`${name}Row`]: matrix.stride });
    const at = `(u.${name}Start + row * u.${name}Row + column)`;
    shared.pattern += Object.keys(bindings).indexOf(array);
    shared.code +=
      name in outputs
        ? `fn set_${name}(row: u32, column: u32, value: f32) { ${array}[${at}] = value; }\n`
        : `fn four_${name}(row: u32, column: u32) -> vec4f { return ${array}[${at} / 4u]; }
fn get_${name}(row: u32, column: u32) -> f32 { return four_${name}(row, column)[column % 4u]; }\n`;
  }
  return shared;
}
