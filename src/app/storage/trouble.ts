import { messageOf } from '../../trace/refusal';

/** Why browser storage failed, as a clause. */
export function storageTrouble(error: unknown): string {
  const { name } = error as Error;
  if (name === 'QuotaExceededError') return 'the browser’s storage is full';
  if (name === 'VersionError') return 'the browser’s storage was written by a newer version of Tessera';
  if (['SecurityError', 'InvalidStateError', 'ReferenceError', 'TypeError'].includes(name))
    return 'the browser gives this page no storage, as in some private windows and frames';
  return `the browser’s storage failed (${messageOf(error)})`;
}
