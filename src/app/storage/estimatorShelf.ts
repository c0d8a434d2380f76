/** Each written estimator is plain text under a key of its own, so that damage to one, or another tab, costs no other. */
import type { Written } from '../worker/writtenCredit';

const PREFIX = 'tessera-estimator-1:';

/** Throws where storage is denied. */
export function shelvedEstimators(): Written[] {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => ({ name: key.slice(PREFIX.length), code: localStorage.getItem(key) ?? '' }));
}

export const shelveEstimator = ({ name, code }: Written): void => localStorage.setItem(PREFIX + name, code);

export const unshelveEstimator = (name: string): void => localStorage.removeItem(PREFIX + name);

/** Hears of what other tabs save. There is no code for one that was removed. */
export function watchEstimators(onChange: (name: string, code?: string) => void): void {
  addEventListener('storage', ({ key, newValue }) => {
    if (key?.startsWith(PREFIX)) onChange(key.slice(PREFIX.length), newValue ?? undefined);
  });
}
