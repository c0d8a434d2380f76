import { expose } from 'comlink';
import { runJob } from '../../worlds/sandbox/quickJs';
import type { Job, Outcome } from '../../worlds/sandbox/sandbox';

const runner = { run: (job: Job): Promise<Outcome> => runJob(job) };

export type Runner = typeof runner;

expose(runner);
