import { Command, Option } from 'commander';
import { ESTIMATOR_NAMES } from '../credit/estimators';
import { POCKETS } from '../methods/pocket/family';
import { BACKEND_CHOICES } from '../run/backends';
import { RECIPES, settingsFor } from '../run/recipes';
import { SETTINGS, type SettingKey } from '../run/settings';
import { credit } from './credit';
import { buildPocket } from './pocket';
import { score } from './score';
import { evaluateRun, train } from './train';

const RECIPE_NAMES = Object.keys(RECIPES).join(', ');

function settingsHelp(): string {
  const defaults = settingsFor('flow-grpo', true);
  const rows = Object.entries(SETTINGS).map(([key, { help }]) => {
    return `  ${`${key}=${defaults[key as SettingKey]}`.padEnd(30)}${help}`;
  });
  return `\nSettings for --set, with their defaults for flow-grpo on Pocket:\n${rows.join('\n')}`;
}

const JSON_HELP = 'print one JSON object a line, and nothing else, on standard output';

const repeated = (value: string, all: string[] = []): string[] => [...all, value];

function computing(command: Command): Command {
  return command
    .addOption(new Option('--backend <name>', 'where to compute').choices(BACKEND_CHOICES).default('auto'))
    .option('--json', JSON_HELP);
}

function running(command: Command): Command {
  return computing(command)
    .option('--seed <n>', "draws the world's secret, the tasks and every sample")
    .option('--model <dir|hub-id>', "a Hugging Face folder or Hub name (default: the recipe's Pocket)")
    .option('--tasks <file>', 'your own {"question", "answer"} rows, for grpo on a pretrained model')
    .option('--set <key=value>', 'change a setting; may be repeated', repeated)
    .addHelpText('after', settingsHelp());
}

export function createProgram(): Command {
  const program = new Command('tessera')
    .description('Train a language-model agent, and see where the credit goes.')
    .configureOutput({
      outputError: (text, write) =>
        write(
          `tessera: ${text
            .replace(/^error: /, '')
            .trim()
            .replaceAll('\n', ' ')}\n`,
        ),
    })
    .exitOverride();

  running(program.command('train'))
    .description('train a recipe, and measure held-out success along the way')
    .argument('[recipe|file]', `a recipe (${RECIPE_NAMES}) or a JSON file of settings`)
    .option('--steps <n>', 'the step to stop at, also after --resume')
    .option('--out <file>', 'save the run there at the end, or on Ctrl-C')
    .option('--resume <file>', 'go on from a saved run')
    .action(train);

  running(program.command('eval'))
    .description('measure the held-out success of a saved run, or of a recipe before training')
    .argument('<run-file|recipe>', `a file from train --out, or a recipe (${RECIPE_NAMES})`)
    .action(evaluateRun);

  computing(program.command('score'))
    .description('print the log-probability of each token')
    .argument('<file>', 'lines of {"ids":[…]} or {"text":"…"}; - for standard input')
    .requiredOption('--model <dir|hub-id>', 'a Hugging Face folder, a Hub name, or pocket')
    .option('--adapter <dir>', "a LoRA adapter in PEFT's layout")
    .action(score);

  program
    .command('credit')
    .description("print each session's advantage under an estimator")
    .argument(
      '<file>',
      'lines of {"rollouts":[{"reward","sessions":[{"type","gain","state"}]}]}; - for standard input',
    )
    .requiredOption('--estimator <name>', ESTIMATOR_NAMES.join(', '))
    .option(
      '--set <key=value>',
      "change one of the estimator's settings, such as credit.rho; may be repeated",
      repeated,
    )
    .option('--json', JSON_HELP)
    .action(credit);

  computing(program.command('pocket'))
    .description('build an embedded model from random weights')
    .addOption(
      new Option('--name <name>', 'which of the family').choices(Object.keys(POCKETS)).default('pocket'),
    )
    .requiredOption('--to <dir>', 'the folder to write')
    .option('--seed <n>', 'draws the first weights and the demonstrations', '1')
    .option('--steps <n>', 'how long to teach it (default: as the shipped one was)')
    .action(buildPocket);

  return program;
}
