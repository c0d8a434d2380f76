/** Files dropped on the page become tasks or documents. */
import type { DragEvent as ReactDragEvent } from 'react';
import { MOST_FILES } from '../../run/own/documents';
import { messageOf } from '../../trace/refusal';
import { droppedFiles, hasFiles, type PlacedFile } from '../droppedFiles';
import { useView } from '../state/viewStore';
import { openDocuments, refuseDocuments } from './documentStore';
import { openTasks } from './taskStore';

const TABLE = /\.(csv|tsv|xlsx?|parquet)$/i;
const PROSE = /\.(txt|text|md|markdown|mdx|rst)$/i;

/** A loose table is the tasks, and so is any one file that is not prose. The rest are documents. */
function takeEither(files: PlacedFile[]): void {
  const loose = files.filter(({ path }) => !path.includes('/'));
  const others = loose.filter(({ path }) => !PROSE.test(path));
  const tasks = loose.find(({ path }) => TABLE.test(path)) ?? (others.length === 1 ? others[0] : undefined);
  if (tasks) openTasks(tasks.file);
  const documents = files.filter((each) => each !== tasks);
  if (documents.length || !tasks) void openDocuments(documents);
}

const TAKERS = {
  either: takeEither,
  tasks: (files: PlacedFile[]): void =>
    files.length === 1 && !files[0].path.includes('/') ? openTasks(files[0].file) : takeEither(files),
  documents: (files: PlacedFile[]): void => void openDocuments(files),
};

export function takeDrop(event: DragEvent | ReactDragEvent, as: keyof typeof TAKERS): void {
  if (!hasFiles(event.dataTransfer) || event.defaultPrevented) return;
  event.preventDefault();
  useView.setState({ page: 'Your tasks', dialog: undefined });
  droppedFiles(event.dataTransfer!, MOST_FILES).then(TAKERS[as], (error: unknown) =>
    refuseDocuments(messageOf(error)),
  );
}

/** Left to the browser, a dropped file would take the place of the page and its run. */
export function takeDropsAnywhere(): void {
  addEventListener('dragover', (event) => hasFiles(event.dataTransfer) && event.preventDefault());
  addEventListener('drop', (event) => takeDrop(event, 'either'));
}
