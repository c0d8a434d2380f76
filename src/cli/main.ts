import { CommanderError } from 'commander';
import { Refusal } from '../trace/refusal';
import { tolerateClosedOutput } from './interruption';
import { createProgram } from './program';

const REFUSED = 2;

tolerateClosedOutput();

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof Refusal) console.error(`tessera: ${error.message}`);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : REFUSED;
}

// Dawn would keep the process alive, so it is ended once its output has been taken.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))),
);
process.exit();
