/** Asking the Hugging Face Hub, or a mirror of it, what a model's files are. */
import { z } from 'zod';
import { parseJson } from '../io/folder';
import { checkBusy, retrying, Watchdog, type Patience } from '../io/retry';
import { Refusal } from '../trace/refusal';

export const HUB_ENDPOINT = 'https://huggingface.co';
export const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

export interface Hub {
  endpoint: string;
  token?: string;
  /** The longest silence before a request is given up. */
  timeoutSeconds: number;
  fetch?: typeof fetch;
  patience?: Patience;
}

export interface RemoteFile {
  repository: string;
  commit: string;
  name: string;
  size?: number;
  /** The SHA-256 of a large file, or Git's SHA-1 of a small one. */
  hash?: string;
}

export const RETRIES = 2;
const MAX_REDIRECTS = 5;

export const authorised = ({ token }: Hub): Record<string, string> =>
  token ? { authorization: `Bearer ${token}` } : {};

const under = ({ endpoint }: Hub, path: string): string => `${endpoint.replace(/\/+$/, '')}/${path}`;

export const addressOf = (hub: Hub, repository: string, revision: string, name: string): string =>
  under(hub, `${repository}/resolve/${revision}/${name.split('/').map(encodeURIComponent).join('/')}`);

function ask(hub: Hub, address: string, init: RequestInit): Promise<{ response: Response; body: string }> {
  return retrying(
    async () => {
      const watchdog = new Watchdog(hub.timeoutSeconds);
      const headers = { ...authorised(hub), ...init.headers };
      const response = await watchdog.watch(
        (hub.fetch ?? fetch)(address, { ...init, headers, signal: watchdog.signal }),
      );
      checkBusy(response);
      return { response, body: await watchdog.watch(response.text()) };
    },
    RETRIES,
    hub.patience,
  );
}

/** The Hub gives one answer for a model that is missing, private or gated. */
export const refusedBy = ({ status }: Response): Refusal =>
  new Refusal(`the Hub answered ${status}. The name may be wrong, or the model private or gated`);

/**
 * The Hub's answers about a file, first to last. Its commit and hash are on those, and not on the storage that they
 * point to.
 */
async function head(hub: Hub, first: string, redirect: RequestRedirect): Promise<Response[]> {
  const hops: Response[] = [];
  for (let address = new URL(first); ;) {
    const headers = { 'accept-encoding': 'identity' };
    const { response } = await ask(hub, address.href, { method: 'HEAD', redirect, headers });
    hops.push(response);
    const next = new URL(response.headers.get('location') ?? address, address);
    if (next.href === address.href || next.origin !== address.origin || hops.length > MAX_REDIRECTS)
      return hops;
    address = next;
  }
}

const headerIn = (hops: Response[], name: string): string | undefined =>
  hops.flatMap(({ headers }) => headers.get(name) ?? [])[0];

/** Every file is read from one commit, so that a model which changes meanwhile is never mixed. */
export interface Catalogue {
  commitOf(repository: string): Promise<string>;
  /** Undefined when the repository has no such file. */
  describe(repository: string, commit: string, name: string): Promise<RemoteFile | undefined>;
}

const COMMIT = /^[0-9a-f]{40}$/;
const HASH = /\b([0-9a-f]{64}|[0-9a-f]{40})\b/;

/** The ETag of Xet's storage is as long as a SHA-256, and is a hash of another kind. */
function hashIn(hops: Response[]): string | undefined {
  const linked = HASH.exec(headerIn(hops, 'x-linked-etag') ?? '')?.[1];
  const { ok, redirected, headers } = hops.at(-1)!;
  if (linked || !ok) return linked;
  const tag = HASH.exec(headers.get('etag') ?? '')?.[1];
  const mayBeXet = redirected || hops.length > 1 || headers.get('x-xet-hash') === tag;
  return tag?.length === 64 && mayBeXet ? undefined : tag;
}

/** By the headers of each file, as Python's client does. */
export function headerCatalogue(hub: Hub, redirect: RequestRedirect = 'manual'): Catalogue {
  return {
    async commitOf(repository) {
      const hops = await head(hub, addressOf(hub, repository, 'main', 'config.json'), redirect);
      const commit = headerIn(hops, 'x-repo-commit') ?? '';
      if (!COMMIT.test(commit)) throw refusedBy(hops.at(-1)!);
      return commit;
    },
    async describe(repository, commit, name) {
      const hops = await head(hub, addressOf(hub, repository, commit, name), redirect);
      const response = hops.at(-1)!;
      const { status, ok, headers } = response;
      if (status === 404) return undefined;
      if (status >= 400) throw refusedBy(response);
      const size =
        headerIn(hops, 'x-linked-size') ??
        (ok && !headers.has('content-encoding') ? headers.get('content-length') : null);
      return { repository, commit, name, size: size === null ? undefined : Number(size), hash: hashIn(hops) };
    },
  };
}

const pathsSchema = z.array(
  z.object({ size: z.int().nonnegative(), oid: z.string(), lfs: z.object({ oid: z.string() }).nullish() }),
);

const revisionSchema = z.object({
  sha: z.string().regex(COMMIT),
  siblings: z.array(z.object({ rfilename: z.string() })).default([]),
});

/** A repository's latest commit, and the names of its files. */
export async function listingOf(hub: Hub, repository: string): Promise<{ commit: string; names: string[] }> {
  const { response, body } = await ask(hub, under(hub, `api/models/${repository}/revision/main`), {});
  if (!response.ok) throw refusedBy(response);
  const { sha, siblings } = parseJson("the Hub's answer", body, revisionSchema);
  // A name becomes a path in the cache, so none may lead out of it.
  return {
    commit: sha,
    names: siblings
      .map(({ rfilename }) => rfilename)
      .filter((name) => /^\w[\w.+-]*(\/\w[\w.+-]*)*$/.test(name)),
  };
}

/** By the Hub's API, since a browser cannot read the headers of a redirect. A mirror without `paths-info` is asked by headers. */
export function apiCatalogue(hub: Hub): Catalogue {
  return {
    commitOf: async (repository) => (await listingOf(hub, repository)).commit,
    async describe(repository, commit, name) {
      const request = { method: 'POST', body: new URLSearchParams({ paths: name }) };
      const { response, body } = await ask(
        hub,
        under(hub, `api/models/${repository}/paths-info/${commit}`),
        request,
      );
      if ([404, 405, 501].includes(response.status))
        return headerCatalogue(hub, 'follow').describe(repository, commit, name);
      if (!response.ok) throw refusedBy(response);
      const [file] = parseJson("the Hub's answer", body, pathsSchema);
      return (
        file && { repository, commit, name, size: file.size, hash: HASH.exec(file.lfs?.oid ?? file.oid)?.[1] }
      );
    },
  };
}
