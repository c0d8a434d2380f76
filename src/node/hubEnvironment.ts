/** The variables that Python's `huggingface_hub` reads, with the same meanings. */
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Transient } from '../io/retry';
import { HUB_ENDPOINT, type Hub } from '../models/hub';
import { Refusal } from '../trace/refusal';
import { proxiedFetch } from './network';

const TIMEOUT_SECONDS = 60;

export const isSet = (name: string): boolean => /^(1|true|yes|on)$/i.test(process.env[name] ?? '');

const pathIn = (name: string): string | undefined => process.env[name]?.replace(/^~(?=$|[/\\])/, homedir());

export const userCache = (): string => pathIn('XDG_CACHE_HOME') || join(homedir(), '.cache');

const home = (): string => pathIn('HF_HOME') || join(userCache(), 'huggingface');

export function cacheOf(repository: string): string {
  const cache = pathIn('HF_HUB_CACHE') || pathIn('HUGGINGFACE_HUB_CACHE') || join(home(), 'hub');
  return join(cache, `models--${repository.replace('/', '--')}`);
}

function token(): string | undefined {
  if (isSet('HF_HUB_DISABLE_IMPLICIT_TOKEN')) return undefined;
  try {
    return (
      process.env.HF_TOKEN || readFileSync(pathIn('HF_TOKEN_PATH') || join(home(), 'token'), 'utf8')
    ).trim();
  } catch {
    return undefined;
  }
}

/** A wait can be minutes long, and would look like a hang. */
function announceWait({ kind, waitMs }: Transient): void {
  if (waitMs) console.error(`The Hub answered ${kind}. Waiting ${Math.ceil(waitMs / 1000)} s, as it asks.`);
}

export function hubFor(timeout: 'HF_HUB_ETAG_TIMEOUT' | 'HF_HUB_DOWNLOAD_TIMEOUT'): Hub {
  const endpoint = process.env.HF_ENDPOINT || HUB_ENDPOINT;
  if (!URL.canParse(endpoint)) throw new Refusal('HF_ENDPOINT is not an address');
  const seconds = Number(process.env[timeout]);
  const found = token();
  // The error from sending it would quote it.
  if (found && /[^\x20-\x7e]/.test(found))
    throw new Refusal("the Hub's token has a character that cannot be sent");
  return {
    endpoint,
    token: found,
    timeoutSeconds: seconds > 0 ? seconds : TIMEOUT_SECONDS,
    fetch: proxiedFetch(),
    patience: { onRetry: announceWait },
  };
}
