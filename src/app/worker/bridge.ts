import { wrap, type Remote } from 'comlink';
import type { Checker } from './check.worker';
import type { Trainer } from './trainer.worker';

export interface Bridge<T> {
  remote: Remote<T>;
  /** Calls still under way never return. */
  close(): void;
}

/** `onCrash` hears of a worker that could not load or died, which no pending call would report. */
function bridge<T>(worker: Worker, onCrash: (message: string) => void): Bridge<T> {
  worker.addEventListener('error', (event) =>
    onCrash(event.message || 'a part of the app did not load. Reload the page.'),
  );
  return { remote: wrap<T>(worker), close: () => worker.terminate() };
}

export function openTrainer(onCrash: (message: string) => void): Bridge<Trainer> {
  return bridge(new Worker(new URL('./trainer.worker.ts', import.meta.url), { type: 'module' }), onCrash);
}

export function openChecker(onCrash: (message: string) => void): Bridge<Checker> {
  return bridge(new Worker(new URL('./check.worker.ts', import.meta.url), { type: 'module' }), onCrash);
}
