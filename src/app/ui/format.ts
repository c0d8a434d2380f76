/** How numbers are written on the page. A true minus sign keeps columns of signed numbers aligned. */

export function signed(value: number, digits = 2): string {
  const size = Math.abs(value).toFixed(digits);
  if (Number(size) === 0) return size;
  return `${value < 0 ? '−' : '+'}${size}`;
}

export const thousandths = (value: number): string => value.toFixed(3);

export { percent } from '../../trace/units';

/** A difference between two shares, in percentage points. */
export function points(difference: number): string {
  return signed(100 * difference, 0);
}

export function compact(value: number): string {
  return new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 2 })
    .format(value)
    .toLowerCase();
}

/** A model's name without its owner or its folders. */
export const shortName = (model: string): string => model.split(/[/\\]/).at(-1)!;

export const BACKEND_LABELS = { auto: 'Auto', webgpu: 'WebGPU', wasm: 'Wasm', remote: 'Remote' };
