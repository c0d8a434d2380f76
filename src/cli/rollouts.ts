/** The command `rollouts`: credit in the logs of other trainers, with no model. */
import { ESTIMATOR_NAMES, ESTIMATORS } from '../credit/estimators';
import { readLog } from '../run/imported/read';
import { logInWords, MOST_LOG_FILES, whyUnsupported, type Log } from '../run/imported/rollouts';
import { advantageHeads, advantageRows } from '../run/imported/sheet';
import { Refusal } from '../trace/refusal';
import { advantagesOf, creditTable } from './creditOutput';
import { estimatorFrom, type ChosenEstimator, type EstimatorOptions } from './estimatorOptions';
import { filesAt } from './files';
import { oneLine, write, writeLines } from './output';

export interface RolloutsOptions extends EstimatorOptions {
  json?: boolean;
  csv?: boolean;
}

function supportedBy(log: Log): ChosenEstimator[] {
  return ESTIMATOR_NAMES.filter((name) => !whyUnsupported(name, log)).map((name) => ({
    label: name,
    estimate: ESTIMATORS[name],
  }));
}

export async function describeRollouts(paths: string[], options: RolloutsOptions): Promise<void> {
  const { json, csv } = options;
  if (json && csv) throw new Refusal('give either --json or --csv, and not both.');
  const chosen = await estimatorFrom(options);
  const files = [];
  for (const path of paths) files.push(await filesAt(path, MOST_LOG_FILES));
  const log = await readLog(paths.length > 1 ? `${paths[0]} and the others` : paths[0], files.flat());
  const reason = chosen?.name && whyUnsupported(chosen.name, log);
  if (reason) throw new Refusal(`${log.name} cannot support ${chosen.name}: ${reason}.`);

  const estimators = chosen ? [chosen] : supportedBy(log);
  const credits = log.groups.map((group) => estimators.map(({ estimate }) => estimate(group)));
  const tell = json || csv ? console.error : console.log;
  for (const line of [logInWords(log), ...log.notes]) tell(oneLine(line, Infinity));
  for (const name of chosen ? [] : ESTIMATOR_NAMES) {
    const why = whyUnsupported(name, log);
    tell(`  ${name.padEnd(10)} ${why ? `no: ${why}` : 'yes'}`);
  }

  if (csv) {
    await write(advantageHeads(estimators.map(({ label }) => label)));
    for (const [at, group] of log.groups.entries()) await write(advantageRows(group, at, credits[at]));
  } else if (json) {
    await writeLines(log.groups, (group, at) => {
      const { step, prompt, rollouts } = group;
      const advantages = Object.fromEntries(
        estimators.map(({ label }, each) => [label, advantagesOf(group, credits[at][each])]),
      );
      return JSON.stringify({
        step,
        prompt,
        rewards: rollouts.map(({ reward }) => reward),
        logged: rollouts.map(({ logged }) => logged ?? null),
        advantages,
      });
    });
  } else if (chosen) {
    await writeLines(log.groups, (group, at) =>
      creditTable(
        `\n${group.step === undefined ? '' : `Step ${group.step}: `}${oneLine(group.prompt)}`,
        group,
        credits[at][0],
      ).trimEnd(),
    );
  } else console.log('For the advantages, add --estimator, --json or --csv.');
}
