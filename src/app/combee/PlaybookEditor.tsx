import { useState, type ReactNode } from 'react';
import type { Line } from '../../methods/combee/playbook';
import { decodeText } from '../../models/folder';
import { checkPlaybookSize, readPlaybook } from '../../run/combee/markdown';
import { CodeBox } from '../panels/CodeBox';
import { Dialog } from '../panels/Dialog';
import { Failure } from '../panels/Failure';
import { FileButton } from '../panels/FileButton';
import { editPlaybook } from '../state/playbookStore';
import { useAction } from '../useAction';

/** An imported file is shown here first, so nothing is replaced unseen. */
export function PlaybookEditor({ lines, onClose }: { lines: Line[]; onClose(): void }): ReactNode {
  const [markdown, setMarkdown] = useState(lines.map(({ text }) => `- ${text}\n`).join(''));
  const action = useAction();

  async function load(files: File[]): Promise<void> {
    const texts = [];
    for (const file of files) {
      checkPlaybookSize(file.name, file.size);
      const text = decodeText(file.name, new Uint8Array(await file.arrayBuffer()));
      readPlaybook(file.name, text);
      texts.push(text);
    }
    setMarkdown(texts.join('\n\n'));
  }

  return (
    <Dialog title="Edit the playbook" onClose={onClose}>
      <p className="note">
        Each item of this Markdown list is a line, and one that you leave as it is keeps its counts. Pocket
        reads only lines such as <code>mentor @archive</code>.
      </p>
      <CodeBox label="Playbook, as Markdown" value={markdown} onChange={setMarkdown} />
      <Failure message={action.failure} />
      <div className="form-row">
        <button
          className="primary"
          disabled={!!action.busy}
          onClick={() => void action.attempt('Saving…', () => editPlaybook(markdown).then(onClose))}
        >
          {action.busy ?? 'Save'}
        </button>
        <FileButton onPick={(files) => void action.attempt('Reading…', () => load(files))}>
          Import Markdown…
        </FileButton>
      </div>
    </Dialog>
  );
}
