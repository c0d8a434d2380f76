import type { OnShare } from '../../worlds/own/corpus';

/** Each report makes the page draw, so only a new per cent is passed on. */
export function inHundredths(onShare: OnShare): OnShare {
  let told = -1;
  return (share) => {
    const now = Math.floor(100 * share);
    if (now > told) onShare((told = now) / 100);
  };
}
