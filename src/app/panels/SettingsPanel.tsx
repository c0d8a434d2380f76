import { useId, useState, type ReactNode } from 'react';
import { RECIPES } from '../../run/recipes';
import { parseSetting, SETTINGS, type SettingKey } from '../../run/settings';
import { changeSettings, reset } from '../state/controller';
import { useRun, type RunState } from '../state/runStore';

const FIRST: SettingKey[] = [
  'seed',
  'steps',
  'train.learningRate',
  'rollout.groupSize',
  'rollout.temperature',
  'credit.shuffleRewards',
];
const REST = (Object.keys(SETTINGS) as SettingKey[]).filter((key) => !FIRST.includes(key));

function applies(key: SettingKey, { recipe, settings, pending }: RunState): boolean {
  if (key === 'rollout.maxTurns') return RECIPES[recipe].usesTools;
  return !key.startsWith('train.lora') || { ...settings, ...pending }['train.mode'] === 'lora';
}

function Field({ name }: { name: SettingKey }): ReactNode {
  const { label, help, control, expects } = SETTINGS[name];
  const value = useRun((run) => run.pending[name] ?? run.settings[name]);
  const shown = useRun((run) => applies(name, run));
  /** What has been typed but not accepted. */
  const [draft, setDraft] = useState<{ text: string; refused: boolean }>();
  const id = useId();
  if (!shown) return null;

  const commit = (text: string): void => {
    let change;
    try {
      change = parseSetting(name, text);
    } catch {
      return setDraft({ text, refused: true });
    }
    setDraft(undefined);
    changeSettings(change);
  };
  const common = { id, 'aria-describedby': `${id}-help` };
  return (
    <div className="field">
      <label htmlFor={id} title={name}>
        {label}
      </label>
      {control.kind === 'flag' && (
        <input
          {...common}
          type="checkbox"
          checked={value === true}
          onChange={(event) => commit(String(event.target.checked))}
        />
      )}
      {control.kind === 'choice' && (
        <select {...common} value={String(value)} onChange={(event) => commit(event.target.value)}>
          {control.options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      )}
      {control.kind === 'number' && (
        <input
          {...common}
          inputMode={control.whole ? 'numeric' : 'decimal'}
          value={draft?.text ?? String(value)}
          aria-invalid={draft?.refused}
          onChange={(event) => setDraft({ text: event.target.value, refused: false })}
          onBlur={(event) => draft && commit(event.target.value)}
          onKeyDown={(event) => event.key === 'Enter' && commit(event.currentTarget.value)}
        />
      )}
      <p id={`${id}-help`} className="note">
        {draft?.refused && (
          <span className="wrong" role="alert">
            {label} must be {expects}, so it is still {String(value)}.{' '}
          </span>
        )}
        {help}
      </p>
    </div>
  );
}

export function SettingsPanel(): ReactNode {
  const hasPending = useRun((run) => Object.keys(run.pending).length > 0);
  return (
    <section className="settings" aria-label="Settings">
      <h2>Settings</h2>
      {FIRST.map((name) => (
        <Field key={name} name={name} />
      ))}
      <details>
        <summary>More settings</summary>
        {REST.map((name) => (
          <Field key={name} name={name} />
        ))}
      </details>
      {hasPending && (
        <button className="primary restart" onClick={reset}>
          Restart with these settings
        </button>
      )}
    </section>
  );
}
