export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The mean, or 0 of nothing. */
export function mean(values: readonly number[]): number {
  return values.length ? sum(values) / values.length : 0;
}

/** `[0, 1, …, count - 1]` */
export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
