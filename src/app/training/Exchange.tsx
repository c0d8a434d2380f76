import { useState, type ReactNode } from 'react';
import type { Turn } from '../../trace/records';

/** In characters. A passage that is longer would push the reply and its credit out of sight. */
const [LONGEST, KEPT] = [480, 160];

/** A long text keeps its start and its end, until the rest is asked for. */
function Folded({ children: text }: { children: string }): ReactNode {
  const [opened, setOpened] = useState<string>();
  const letters = [...text];
  if (letters.length <= LONGEST || opened === text) return text;
  return (
    <>
      {letters.slice(0, KEPT).join('')}
      <button className="unfold" onClick={() => setOpened(text)}>
        Show {letters.length - 2 * KEPT} more characters
      </button>
      {letters.slice(-KEPT).join('')}
    </>
  );
}

/** `before` holds the turns of a session whose context this one started with. */
export function Exchange({ turns, before = [] }: { turns: Turn[]; before?: Turn[] }): ReactNode {
  const { toolCall } = turns.at(-1)!;
  return (
    <>
      <pre className="exchange">
        <Folded>{before.map(({ prompt, text }) => `${prompt}${text}\n`).join('')}</Folded>
        {turns.map(({ prompt, thought, text, tokens }, index) => (
          <span key={index}>
            {index > 0 && '\n'}
            <Folded>{prompt}</Folded>
            {!tokens && '\n'}
            {thought && <i className="thought">{thought}</i>}
            <mark>{text}</mark>
          </span>
        ))}
      </pre>
      {turns.some(({ stopReason }) => stopReason === 'length') && (
        <p className="note">A reply was cut off at the limit on tokens.</p>
      )}
      {toolCall && (
        <p className="note">
          {toolCall.failed ? 'The call failed: ' : 'The tool returned '}
          <code>
            <Folded>{toolCall.result}</Folded>
          </code>
        </p>
      )}
    </>
  );
}
