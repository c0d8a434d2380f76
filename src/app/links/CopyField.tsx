import { Check, Copy } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';

interface CopyFieldProps {
  label: string;
  /** The label of its button. */
  action: string;
  text: string;
  rows: number;
}

export function CopyField({ label, action, text, rows }: CopyFieldProps): ReactNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [attempt, setAttempt] = useState<{ text: string; isCopied: boolean }>();
  const isCopied = attempt?.text === text ? attempt.isCopied : undefined;

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setAttempt({ text, isCopied: true });
    } catch {
      // A page on plain HTTP, as on a classroom's own network, has no clipboard.
      field.current!.select();
      setAttempt({ text, isCopied: false });
    }
  }

  return (
    <div className="copy-field">
      <textarea
        ref={field}
        className="code-box"
        aria-label={label}
        readOnly
        rows={rows}
        value={text}
        onFocus={(event) => event.target.select()}
      />
      <button onClick={copy}>
        {isCopied ? <Check size={15} /> : <Copy size={15} />}
        {action}
      </button>
      <p className="note" role="status">
        {isCopied !== undefined && (isCopied ? 'Copied.' : 'Selected. Press Ctrl+C or ⌘C.')}
      </p>
    </div>
  );
}
