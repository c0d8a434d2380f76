/** The fields of a row of a walk's table, as byte offsets. `SEGMENT` in recurrence/kernels.ts describes them. */
export const FIRST: usize = 0;
export const END: usize = 4;
export const FROM: usize = 8;
export const TO: usize = 12;
export const SHARES: usize = 16;

// @inline
export function ofRow(walk: usize, row: u32, offset: usize): u32 {
  return load<u32>(walk + 20 * row + offset);
}
