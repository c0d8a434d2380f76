/** Turns a run file into one download. Merging a large model takes a while, so it has a worker of its own. */
import '../../methods';
import { downloadZip } from 'client-zip';
import { expose } from 'comlink';
import { gapsIn } from '../../export/gaps';
import { exportedFiles, type PartName } from '../../export/parts';
import { blobFile, type OutputFile } from '../../io/folder';
import { openRunFile } from '../../run/runFile';
import { fetchPocket, openChosen, type FolderFiles } from './source';

async function* piecesOf({ content }: OutputFile): AsyncGenerator<Uint8Array> {
  yield* content();
}

const exporter = {
  /** `base` is absent for a run on Pocket, and for a part that needs no model. */
  async exportRun(
    name: string,
    file: Blob,
    part: PartName,
    siteAddress: string,
    base?: FolderFiles,
  ): Promise<{ name: string; blob: Blob; gaps: string[] }> {
    let saved = await openRunFile(blobFile(name, file));
    if (saved.spec.engine) {
      const { withEngine, relayedClient } = await import('./relayedEngine');
      saved = withEngine(saved, relayedClient(siteAddress));
    }
    const files = await exportedFiles(saved, [part], () =>
      base ? openChosen(base) : fetchPocket(siteAddress, saved.model.name),
    );
    const gaps = gapsIn(saved, [part]);
    if (files.length > 1)
      return {
        gaps,
        name: `${part}.zip`,
        blob: await downloadZip(files.map((each) => ({ name: each.name, input: piecesOf(each) }))).blob(),
      };
    const parts: BlobPart[] = [];
    for await (const piece of files[0].content()) parts.push(piece as BlobPart);
    return { name: files[0].name, blob: new Blob(parts), gaps };
  },
};

export type Exporter = typeof exporter;

expose(exporter);
