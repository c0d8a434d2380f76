/** The flags that bear on what a user has written for a run: its prompts, and an estimator from the page. */
import { Option } from 'commander';
import { readInput } from '../node/files';
import type { Templates } from '../rollout/templates';
import type { Settings } from '../run/spec';
import { Refusal } from '../trace/refusal';
import type { Asked } from './methodCommands';

export interface WrittenOptions {
  prompt?: string[];
}

export const promptFlag = (): Option =>
  new Option('--prompt <role=file>', "a template for that role's prompt; may be repeated").argParser(
    (pair, earlier: string[] = []) => [...earlier, pair],
  );

async function templatesFrom(pairs: string[]): Promise<Templates> {
  const templates = new Map<string, string>();
  for (const pair of pairs) {
    const [, role, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!role) throw new Refusal(`--prompt takes ROLE=FILE, and not "${pair}".`);
    if (templates.has(role)) throw new Refusal(`--prompt gives ${role} two prompts.`);
    // Blank lines at a file's end are no part of the prompt.
    templates.set(role, (await readInput(path)).replaceAll(/\r\n?/g, '\n').trimEnd());
  }
  return Object.fromEntries(templates);
}

/** `given` has the settings that the user set. */
export async function askedInWriting({ prompt }: WrittenOptions, given: Partial<Settings>): Promise<Asked> {
  return {
    inputs: prompt && { prompts: await templatesFrom(prompt) },
    check({ writtenEstimator }) {
      if (writtenEstimator && given['credit.estimator'])
        throw new Refusal(
          `this run trains with its own estimator, ${writtenEstimator.name}, which cannot change.`,
        );
    },
  };
}
