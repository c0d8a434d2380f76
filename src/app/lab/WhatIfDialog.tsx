import { useState, type FormEvent, type ReactNode } from 'react';
import type { Branch } from '../../credit/whatIf';
import type { Edit } from '../../rollout/replay';
import { sessionAt, type Session } from '../../trace/records';
import { messageOf } from '../../trace/refusal';
import { liveTrainer } from '../state/trainerLink';
import { useGroup, useView } from '../state/viewStore';
import { Dialog } from '../ui/Dialog';
import { Branches } from './Branches';

const SAMPLES = 64;
const LONGEST_EDIT = 400;

/** Each thing in a session that can be changed, as it was recorded. */
function editsOf({ path, type, turns }: Session): { label: string; edit: Edit }[] {
  const edits = turns.flatMap(({ text, toolCall }, turn): { label: string; edit: Edit }[] => {
    const place = { path, turn };
    const count = turns.length > 1 ? ` ${turn + 1}` : '';
    const reply = { kind: 'reply', place, text: text.trim() } as const;
    return [
      { label: type === 'compaction' ? 'Summary' : `Reply${count}`, edit: reply },
      ...(toolCall
        ? [{ label: `Result${count}`, edit: { kind: 'result', place, text: toolCall.result } as const }]
        : []),
    ];
  });
  return type === 'subagent' ? [...edits, { label: 'Drop it', edit: { kind: 'drop', path } }] : edits;
}

type Attempt = { edit: Edit; branch?: Branch; failure?: string };

function Editor(): ReactNode {
  const group = useGroup()!;
  const step = useView((view) => view.trace!.metrics.step);
  const { rollout, path } = useView((view) => view.selected);
  const recorded = group.rollouts[rollout];
  const options = editsOf(sessionAt(recorded, path)!);
  const [chosen, setChosen] = useState(0);
  /** What has been typed for each option. */
  const [texts, setTexts] = useState<Record<number, string>>({});
  const [latest, setAttempt] = useState<Attempt>();
  const original = options[chosen].edit;
  const edit = original.kind === 'drop' ? original : { ...original, text: texts[chosen] ?? original.text };
  const isRunning = latest && !latest.branch && !latest.failure;
  // A result belongs to the text that it was run with.
  const attempt = JSON.stringify(latest?.edit) === JSON.stringify(edit) ? latest : undefined;

  async function run(event: FormEvent): Promise<void> {
    event.preventDefault();
    setAttempt({ edit });
    try {
      setAttempt({ edit, branch: await liveTrainer().remote.whatIf(step, group, rollout, edit, SAMPLES) });
    } catch (error) {
      setAttempt({ edit, failure: messageOf(error) });
    }
  }

  return (
    <>
      <p className="note">
        <b>{group.task.question}</b>
        <br />
        Step {step}, rollout {rollout + 1}, {path}. The rollout goes on from your edit with this step’s
        weights. The run is not changed.
      </p>
      <form onSubmit={run}>
        <div className="segments" role="group" aria-label="What to change">
          {options.map(({ label }, index) => (
            <button
              key={label}
              type="button"
              aria-pressed={index === chosen}
              onClick={() => setChosen(index)}
            >
              {label}
            </button>
          ))}
        </div>
        {edit.kind === 'drop' ? (
          <p className="note">It is never sent out, and the main session gets its siblings’ reports alone.</p>
        ) : (
          <input
            aria-label="Edited text"
            autoFocus
            spellCheck={false}
            maxLength={LONGEST_EDIT}
            value={edit.text}
            onChange={(event) => setTexts({ ...texts, [chosen]: event.target.value })}
          />
        )}
        <button className="primary" disabled={isRunning}>
          {isRunning ? 'Running…' : 'Run the branch'}
        </button>
      </form>
      {attempt?.failure && (
        <p className="wrong" role="alert">
          The branch did not run: {attempt.failure}
        </p>
      )}
      <Branches recorded={recorded} edit={edit} branch={attempt?.branch} />
    </>
  );
}

const close = (): void => useView.setState({ editing: false });

/** Edit one turn of the selected session, and see both ways on from it. */
export function WhatIfDialog(): ReactNode {
  if (!useView((view) => view.editing && view.trace !== undefined)) return null;
  return (
    <Dialog title="What if…" className="what-if" onClose={close}>
      <Editor />
    </Dialog>
  );
}
