/** Where a remote engine is. This needs none of the protocol, so the page can load it first. */
import { Refusal } from '../trace/refusal';

export const ENGINE_DEFAULTS = { requests: 256, waitSeconds: 600 };

/** Beside the page, where `tessera serve --engine` relays. Another site's page cannot send this header. */
export const RELAY = { path: 'engine/', header: 'x-tessera-page' };

/** The address is never quoted back, since a wrong one may hold a secret. */
export function engineRoot(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new Refusal("the engine's address must start with http:// or https://.");
  if (url.username || url.password || url.search)
    throw new Refusal(
      "the engine's address may not hold a password or a query. Its key goes in TINKER_API_KEY.",
    );
  return new URL(`${url.origin}${url.pathname.replace(/(\/api\/v1)?\/*$/, '')}/`);
}
