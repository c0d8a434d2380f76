import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vitest/config';
import { offlineSite } from './scripts/offlineSite.ts';
import { sharedTrainer } from './scripts/sharedTrainer.ts';
import { wasmKernels } from './scripts/wasmKernels.ts';
import { ISOLATION } from './src/run/isolation.ts';

const MINUTE_MS = 60_000;
const SITE_SETUP = 'tests/support/siteSetup.ts';

/** A folder of more methods, to build in beside those in src/methods. By default it is one that does not exist. */
const OUTSIDE = resolve(import.meta.dirname, process.env.TESSERA_METHODS ?? '.no-methods');

export default defineConfig({
  base: './',
  // Without this, a missing model file would be answered with index.html.
  appType: 'mpa',
  plugins: [react(), wasmKernels(), sharedTrainer(), offlineSite()],
  resolve: { alias: { '@outside': OUTSIDE } },
  worker: { format: 'es', plugins: () => [wasmKernels()] },
  server: { headers: ISOLATION },
  preview: { headers: ISOLATION },
  // Vite does not look inside workers for dependencies, and finding one late reloads the page mid-run.
  optimizeDeps: { entries: ['index.html', 'src/app/**/*.worker.ts'] },
  // TensorFlow.js is one large chunk, loaded on demand.
  build: { chunkSizeWarningLimit: 2000 },
  test: {
    // By default a machine of two cores would run one file at a time.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    tags: [{ name: 'full', description: 'Too long for `npm test`. `npm run test:full` runs these.' }],
    testTimeout: 5 * MINUTE_MS,
    hookTimeout: 5 * MINUTE_MS,
    globalSetup: 'tests/support/setup.ts',
    setupFiles: 'tests/support/seeds.ts',
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['tests/**/*.test.ts'], exclude: ['tests/{app,slow}/**'] },
      },
      {
        extends: true,
        test: {
          name: 'kernels',
          include: ['tests/engine/*.test.ts'],
          env: { MODE: 'kernels' },
          testTimeout: 20 * MINUTE_MS,
        },
      },
      { extends: true, test: { name: 'browser', include: ['tests/app/*.test.ts'], globalSetup: SITE_SETUP } },
      {
        extends: true,
        test: {
          name: 'slow',
          include: ['tests/slow/*.test.ts'],
          globalSetup: SITE_SETUP,
          fileParallelism: false,
          testTimeout: 60 * MINUTE_MS,
        },
      },
    ],
  },
});
