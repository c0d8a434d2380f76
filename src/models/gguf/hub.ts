/** Finding one of a repository's GGUF files, and reading its header before the rest is downloaded. */
import type { ModelFile } from '../../io/folder';
import { checkBusy, retrying, Transient, Watchdog } from '../../io/retry';
import { messageOf, Refusal } from '../../trace/refusal';
import { addressOf, authorised, refusedBy, RETRIES, type Hub, type RemoteFile } from '../hub';
import { isGgufName } from './open';

/** A vision tower comes in a file of its own. */
const isModel = (name: string): boolean => isGgufName(name) && !/mmproj/i.test(name);
const variantOf = (name: string): string =>
  /(?:^|[-._])((?:UD-)?(?:I?Q\d\w*|B?F\d+))(?:-\d+-of-\d+)?\.gguf$/i.exec(name)?.[1] ?? name;

/** `variant` is the name of a quantisation, in either case, or of the file itself. */
export function ggufAmong(names: string[], variant: string): string {
  const models = names.filter(isModel);
  const found = models.filter((name) =>
    [name, variantOf(name)].some((each) => each.toLowerCase() === variant.toLowerCase()),
  );
  // The first part of a split model is refused by its header, with what to do about it.
  const whole = found.filter((name) => !/-(?!00001-)\d{5}-of-\d{5}\./.test(name));
  if (whole.length === 1) return whole[0];
  if (whole.length > 1)
    throw new Refusal(`it has several files of ${variant}. Name one after the colon: ${whole.join(', ')}.`);
  if (models.length === 0) throw new Refusal('it has no GGUF file.');
  throw new Refusal(
    `it has no GGUF file of ${variant}. It has ${[...new Set(models.map(variantOf))].join(', ')}.`,
  );
}

/** Reads by ranges. A server that ignores them is read only as far as is needed. */
export function remoteFile(hub: Hub, { repository, commit, name, size = Infinity }: RemoteFile): ModelFile {
  async function read(offset: number, length: number): Promise<Uint8Array> {
    const watchdog = new Watchdog(hub.timeoutSeconds);
    const headers = { ...authorised(hub), range: `bytes=${offset}-${offset + length - 1}` };
    const request = { headers, signal: watchdog.signal, cache: 'no-store' as const };
    const response = await watchdog.watch(
      (hub.fetch ?? fetch)(addressOf(hub, repository, commit, name), request),
    );
    checkBusy(response);
    if (!response.ok) throw refusedBy(response);
    const [reader, out] = [response.body!.getReader(), new Uint8Array(length)];
    let at = response.status === 206 ? 0 : -offset;
    for (let part; at < length && (part = (await watchdog.watch(reader.read())).value); at += part.length)
      if (at + part.length > 0) out.set(part.subarray(Math.max(0, -at), length - at), Math.max(0, at));
    void reader.cancel().catch(() => undefined);
    if (at < length) throw new Transient('the connection ended early');
    return out;
  }
  return {
    path: name,
    size,
    read: (offset, length) =>
      retrying(() => read(offset, length), RETRIES, hub.patience).catch((error: unknown) => {
        throw new Refusal(`${name} did not download: ${messageOf(error)}.`);
      }),
  };
}
