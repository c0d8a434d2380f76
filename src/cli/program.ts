import { version } from '../../package.json';
import { Command, CommanderError, Option } from 'commander';
import { ESTIMATOR_NAMES } from '../credit/estimators';
import { USUAL_TARGET } from '../credit/scoreWords';
import { partNames } from '../export/parts';
import { FIRST_RECIPE } from '../methods';
import { METHOD_COMMANDS } from '../methods/commands';
import { BITS } from '../models/names';
import { PLUGIN_TIMEOUT_HELP } from '../node/plugin';
import { BACKEND_CHOICES } from '../run/backends';
import { DRY_TASKS } from '../run/own/dryRun';
import { settingsFor } from '../run/recipes';
import { embeddedModels, RECIPES } from '../run/registry';
import { settingKeys, SETTINGS } from '../run/settings';
import { Refusal } from '../trace/refusal';
import { TOOL_NAMES } from '../worlds/own/toolkit';
import { ask } from './ask';
import { compare } from './compare/compare';
import { credit } from './credit';
import { demonstrate } from './demonstrate';
import { tryOut } from './dryRun';
import { closeEngines, engineFlags } from './engineOptions';
import { withEnvironmentFlags } from './environmentOptions';
import { evaluateRun } from './evaluate';
import { exportRun } from './export';
import { JSON_HELP, repeated } from './flags';
import { gradients, USUAL_ROLLOUTS } from './gradients';
import { closeMcpServers, mcpFlags } from './mcpOptions';
import { plan } from './plan';
import { buildPocket } from './pocket';
import { readingTasks } from './problemOptions';
import { describeRollouts } from './rollouts';
import { score } from './score';
import { serve, SERVE_DEFAULTS } from './serve';
import { serving } from './serverOptions';
import { readingColumns } from './taskOptions';
import { describeTasks } from './tasks';
import { train } from './train';
import { promptFlag } from './writtenOptions';

const CHANGED_PLUGIN_HELP = "go on although a saved run's plug-in has been edited";

function settingsHelp(): string {
  const defaults = settingsFor(FIRST_RECIPE, true);
  const rows = settingKeys().map((key) => `  ${`${key}=${defaults[key]}`.padEnd(30)}${SETTINGS[key].help}`);
  return `\nSettings for --set, with their defaults for ${FIRST_RECIPE} on Pocket:\n${rows.join('\n')}`;
}

function computing(command: Command): Command {
  return command
    .addOption(new Option('--backend <name>', 'where to compute').choices(BACKEND_CHOICES).default('auto'))
    .option('--json', JSON_HELP);
}

const quantizing = (): Option =>
  new Option('--quantize <bits>', "keep the model's frozen weights in this many bits").choices(
    BITS.map(String),
  );

const ONE_SEED = new Option('--seed <n>', "draws the world's secret, the tasks and every sample");

function running(command: Command, seeding = ONE_SEED): Command {
  computing(command)
    .addOption(seeding)
    .option(
      '--model <dir|file|hub-id>',
      "a Hugging Face folder, a GGUF file or a Hub name (default: the recipe's Pocket)",
    )
    .addOption(quantizing())
    .option('--adapter <dir>', "start from a LoRA adapter in PEFT's layout")
    .option('--teacher <dir|hub-id>', "a model with the student's tokenizer, to distil from")
    .option(
      '--teacher-roles <list>',
      "the trained roles that it teaches (default: all, or team-opd's searchers)",
    )
    .option('--demonstrations <file>', 'JSON Lines for the warm-up to imitate')
    .addOption(promptFlag())
    .option('--set <key=value>', 'change a setting; may be repeated', repeated)
    .option('--tasks <file>', 'your own, as CSV, TSV, xlsx, JSON, JSON Lines or Parquet')
    .option('--documents <dir|file>', 'text, Markdown or JSON Lines for the model to search')
    .option('--tools <list>', `some of ${TOOL_NAMES.join(', ')}`)
    .option('--accept-changed-plugin', CHANGED_PLUGIN_HELP);
  for (const { flags = [] } of METHOD_COMMANDS.values()) flags.forEach((flag) => command.addOption(flag));
  return engineFlags(serving(withEnvironmentFlags(mcpFlags(readingTasks(command))))).addHelpText(
    'after',
    settingsHelp(),
  );
}

/** For a command that uses a saved run's agent. */
function using(command: Command): Command {
  computing(command)
    .option('--model <dir|hub-id>', 'the base model, if it has moved')
    .option('--set <key=value>', 'change a setting, such as rollout.maxTurns; may be repeated', repeated)
    .option('--plugin <module>', 'the plug-in that the run was trained with')
    .option('--plugin-timeout <seconds>', PLUGIN_TIMEOUT_HELP)
    .option('--accept-changed-plugin', CHANGED_PLUGIN_HELP);
  return engineFlags(serving(mcpFlags(command)));
}

function estimating(command: Command): Command {
  return command
    .option('--estimator <name>', ESTIMATOR_NAMES.join(', '))
    .option('--plugin <module>', 'a module with an estimator of your own')
    .option('--plugin-timeout <seconds>', PLUGIN_TIMEOUT_HELP)
    .option(
      '--set <key=value>',
      "change one of the estimator's settings, such as credit.rho; may be repeated",
      repeated,
    )
    .option('--json', JSON_HELP);
}

export function createProgram(): Command {
  const recipeNames = Object.keys(RECIPES).join(', ');
  const program = new Command('tessera')
    .description('Train a language-model agent, and see where the credit goes.')
    .version(version)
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

  using(program.command('serve'))
    .description(
      "serve the app, to open in a browser, or a saved run's agent as an OpenAI-compatible endpoint",
    )
    .argument('[run-file]', 'from train --out, or downloaded from the page')
    .option(
      '--port <n>',
      `0 takes any that is free (default: ${SERVE_DEFAULTS.port}, or ${SERVE_DEFAULTS.agentPort} for an agent)`,
    )
    .option(
      '--host <address>',
      'where to listen; 0.0.0.0 lets other machines open the app',
      SERVE_DEFAULTS.host,
    )
    .action(serve);

  running(program.command('train'))
    .description('train a recipe, and measure held-out success along the way')
    .argument('[recipe|file]', `a recipe (${recipeNames}) or a JSON file of settings`)
    .option('--steps <n>', 'the step to stop at, also after --resume')
    .option('--out <file>', 'save the run there as it goes, and on Ctrl-C')
    .option('--resume <file>', 'go on from a saved run, and save back to it unless --out is given')
    .action(train);

  running(program.command('compare'), new Option('--seeds <list>', 'such as 1,2,3 or 1-10 (default: 1-5)'))
    .description('train several arms on the same seeds, and print their means and paired differences')
    .argument('<recipe|file>', 'a recipe, or a JSON file of settings that may also have arms and seeds')
    .option('--vary <key=a,b>', 'an arm for each value of a setting; repeat it for a grid', repeated)
    .option('--arm <name:key=value,…>', 'one arm: its settings, recipe, model or plugin', repeated)
    .option('--steps <n>', 'the step to stop at')
    .option('--measure <path>', 'also report this field of an evaluation, such as repeats.avg', repeated)
    .option('--out <dir>', 'save each run there; the same command then goes on from where it stopped')
    .option('--figure <file>', 'draw held-out success over the steps, as SVG')
    .action(compare);

  running(program.command('gradients'))
    .description("score estimators without training, by their gradients' bias and noise")
    .argument('<run-file|recipe>', 'the weights to score them at: a saved run, or a recipe before training')
    .option(
      '--estimator <name|module>',
      'one of ours, or a plug-in; may be repeated (default: all of ours but measured)',
      repeated,
    )
    .option('--rollouts <n>', `how many to sample (default: ${USUAL_ROLLOUTS})`)
    .option('--cosine <c>', `count the rollouts that reach this cosine (default: ${USUAL_TARGET})`)
    .action(gradients);

  running(program.command('eval'))
    .description('measure the held-out success of a saved run, or of a recipe before training')
    .argument('<run-file|recipe>', `a file from train --out, or a recipe (${recipeNames})`)
    .option('--answers <file>', 'for your own tasks: write every held-out answer there, as CSV')
    .action(evaluateRun);

  readingColumns(using(program.command('ask')))
    .description("have a saved run's agent answer a question, or a file of them")
    .argument('<run-file>', 'from train --out, or downloaded from the page')
    .argument('[question]', 'in quotes')
    .option('--tasks <file>', 'questions in any format that train reads; those with answers are scored')
    .action(ask);

  running(program.command('demonstrate'))
    .description('print demonstrations for a warm-up, from supporting documents or from a model on a server')
    .argument('<recipe|file>', 'as for train')
    .option('--count <n>', 'the most training tasks to demonstrate (default: 200)')
    .action(demonstrate);

  running(program.command('plan'))
    .description('work out the memory that a run needs, and time a step on this device')
    .argument('<recipe|file>', 'as for train')
    .option('--steps <n>', 'the step to stop at')
    .action(plan);

  serving(readingTasks(program.command('tasks')))
    .description('show what is understood of a file of tasks, or try a reward on one')
    .argument('<file>', 'CSV, TSV, xlsx, JSON, JSON Lines or Parquet; - for standard input')
    .option('--seed <n>', 'draws the split')
    .option('--set <key=value>', 'change tasks.heldOutShare', repeated)
    .option('--try <answer>', 'print the reward that this answer would get')
    .option('--task <n>', 'the task to try it on (default: 1)')
    .option('--json', JSON_HELP)
    .action(describeTasks);

  running(program.command('dry-run'))
    .description('play some tasks without training, and say whether there is anything to learn')
    .argument('<recipe|file>', 'as for train')
    .option('--count <n>', `how many tasks (default: ${DRY_TASKS})`)
    .action(tryOut);

  program
    .command('export')
    .description('write what a saved run learnt, in forms that other tools read')
    .argument('<run-file>', 'from train --out, or downloaded from the page')
    .requiredOption('--to <dir>', 'the folder to write')
    .option('--only <list>', `some of ${partNames().join(', ')} (default: all that the run has)`)
    .option('--model <dir|hub-id>', 'the base model, if it has moved')
    .option('--engine <address>', 'the remote engine that has the adapter, for a run that was trained on one')
    .option('--force', 'replace an earlier export, and remove what is left of it')
    .option('--json', JSON_HELP)
    .action(exportRun);

  computing(program.command('score'))
    .description('print the log-probability of each token')
    .argument('<file>', 'lines of {"ids":[…]} or {"text":"…"}; - for standard input')
    .requiredOption('--model <dir|file|hub-id>', 'a Hugging Face folder, a GGUF file, a Hub name, or pocket')
    .addOption(quantizing())
    .option('--adapter <dir>', "a LoRA adapter in PEFT's layout")
    .action(score);

  estimating(program.command('credit'))
    .description("print each session's advantage under an estimator")
    .argument(
      '<file>',
      'lines of {"rollouts":[{"reward","sessions":[{"type","gain","state"}]}]}; - for standard input',
    )
    .action(credit);

  estimating(program.command('rollouts'))
    .description("give credit in another trainer's logs, and say which estimators they cannot support")
    .argument(
      '<files...>',
      "verl's dumps, TRL's completions or chat messages with rewards, or a folder of them",
    )
    .option('--weight <column=weight>', 'make the reward of these columns; may be repeated', repeated)
    .option('--csv', 'print a row for each session')
    .action(describeRollouts);

  for (const { commands } of METHOD_COMMANDS.values()) commands?.(program);

  computing(program.command('pocket'))
    .description('build an embedded model from random weights, or the ready teacher from its Pocket')
    .addOption(new Option('--name <name>', 'which of the family').choices(embeddedModels()).default('pocket'))
    .requiredOption('--to <dir>', 'the folder to write')
    .option('--force', 'replace a model that is already there')
    .option('--seed <n>', 'draws the first weights and the demonstrations', '1')
    .option('--steps <n>', 'how long to teach it (default: as the shipped one was)')
    .action(buildPocket);

  return program;
}

const REFUSED = 2;

/** Returns the exit status. */
export async function runCommandLine(words: string[]): Promise<number> {
  try {
    await createProgram().parseAsync(words, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof Refusal) console.error(`tessera: ${error.message}`);
    else if (!(error instanceof CommanderError)) throw error;
    return error instanceof CommanderError && error.exitCode === 0 ? 0 : REFUSED;
  } finally {
    await closeEngines();
    await closeMcpServers();
  }
}
