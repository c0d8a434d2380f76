import { useId, useState, type ReactNode } from 'react';
import { appliesTo } from '../../run/applicable';
import { expectedBy } from '../../run/setting';
import { parseSetting, settingKeys, SETTINGS } from '../../run/settings';
import type { SettingKey } from '../../run/spec';
import { messageOf } from '../../trace/refusal';
import { PromptsButton } from '../prompts/PromptsButton';
import { changeSettings, reset } from '../state/controller';
import { showsRealRecording } from '../state/runState';
import { useRun } from '../state/runStore';
import { onDemand } from '../ui/onDemand';
import { withLabels } from '../ui/withLabels';

const WrittenField = onDemand(async () => (await import('./WrittenField')).WrittenField);

const FIRST: SettingKey[] = [
  'seed',
  'steps',
  ...settingKeys().filter((key) => SETTINGS[key].isMain),
  'credit.estimator',
  'train.learningRate',
];
const NEXT: SettingKey[] = [
  'world.level',
  'rollout.groupSize',
  'rollout.temperature',
  'rollout.thinking',
  'credit.shuffleRewards',
];
const REST = [...new Set([...NEXT, ...settingKeys()])].filter((key) => !FIRST.includes(key));

/** What was typed and refused belongs to one recipe and model. */
export function Field({ name }: { name: SettingKey }): ReactNode {
  return <FieldOfRun key={useRun(({ recipe, model }) => `${recipe} ${model?.name}`)} name={name} />;
}

function FieldOfRun({ name }: { name: SettingKey }): ReactNode {
  const { label, help, control } = SETTINGS[name];
  const value = useRun((run) => run.pending[name] ?? run.settings[name]);
  const shown = useRun((run) =>
    appliesTo(name, { ...run, settings: { ...run.settings, ...run.pending } }, !run.model),
  );
  /** What has been typed but not accepted. */
  const [draft, setDraft] = useState<{ text: string; refusal?: string }>();
  const id = useId();
  if (!shown) return null;

  const commit = (text: string): void => {
    let change;
    try {
      change = parseSetting(name, text);
    } catch {
      return setDraft({ text, refusal: `${label} must be ${expectedBy(control)}, so it is still ${value}.` });
    }
    try {
      changeSettings(change);
      setDraft(undefined);
    } catch (error) {
      setDraft({ text, refusal: `${label} is still ${value}: ${withLabels(messageOf(error))}` });
    }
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
          aria-invalid={Boolean(draft?.refusal)}
          onChange={(event) => setDraft({ text: event.target.value })}
          onBlur={(event) => draft && commit(event.target.value)}
          onKeyDown={(event) => event.key === 'Enter' && commit(event.currentTarget.value)}
        />
      )}
      <p id={`${id}-help`} className="note">
        {draft?.refusal && (
          <span className="wrong" role="alert">
            {draft.refusal}{' '}
          </span>
        )}
        {help}
      </p>
    </div>
  );
}

export function SettingsPanel(): ReactNode {
  const hasPending = useRun((run) => Object.keys(run.pending).length > 0);
  const hasPlanPanel = useRun((run) => run.model !== undefined);
  const isFixed = useRun(showsRealRecording);
  const isWritten = useRun((run) => !!run.writtenEstimator);
  if (isFixed) return null;
  return (
    <section className="settings" aria-label="Settings">
      <h2>Settings</h2>
      {FIRST.map((name) =>
        isWritten && name === 'credit.estimator' ? (
          <WrittenField key={name} />
        ) : (
          <Field key={name} name={name} />
        ),
      )}
      <details>
        <summary>More settings</summary>
        <PromptsButton />
        {REST.filter((name) => !hasPlanPanel || name !== 'train.memoryGB').map((name) => (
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
