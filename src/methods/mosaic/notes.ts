/**
 * A summary under `rollout.spans`: a line for each page, with its name and some of its words. Left free, a small model
 * garbles the names that it will have to search for or answer with.
 */
import { oneOf, type Form } from '../../rollout/forms';
import { pagesReadBy } from '../../rollout/toolUse';
import type { Session } from '../../trace/records';
import type { Page } from '../../worlds/own/pages';

const headOf = (title: string): string => (title ? `- ${title}:` : '-');

export const noteOf = ({ title, text }: Page): string => `${headOf(title)} ${text}`;

export const writeNotes = (notes: readonly string[]): string => notes.map((note) => `${note}\n`).join('');

/** The notes that a session started from. */
export const notesBefore = ({ state = '' }: Session): string[] => state.split('\n').filter(Boolean);

/** Each old note may be kept or dropped, and each page may get a new one. */
export function notesForm(full: Session): Form {
  const fresh = pagesReadBy(full).map(({ title, text }): Form => [headOf(title), { spanOf: [text] }]);
  return [...notesBefore(full), ...fresh].map((note) => oneOf(['', [note, '\n']]));
}
