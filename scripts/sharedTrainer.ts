import type { Plugin } from 'vite';

const BRIDGE = '/src/app/worker/bridge.ts';
const TRAINER = './trainer.worker.ts';
const ADDRESS = `new URL('${TRAINER}', import.meta.url)`;

export const TRAINER_CHUNK = 'trainer.worker';

/**
 * Vite bundles each worker apart, so a first visit would fetch all that the page and the trainer share twice.
 * This makes the trainer an entry of the page's own build, and they load the same chunks.
 */
export function sharedTrainer(): Plugin {
  return {
    name: 'shared-trainer',
    apply: 'build',
    enforce: 'pre',
    config: () => ({
      build: {
        // Preloading for a dynamic import needs a document, which a worker lacks.
        modulePreload: {
          polyfill: false,
          resolveDependencies: (_file, chunks, { hostType }) => (hostType === 'html' ? chunks : []),
        },
      },
    }),
    async transform(code, id) {
      if (!id.endsWith(BRIDGE)) return undefined;
      if (!code.includes(ADDRESS)) this.error(`${BRIDGE} no longer has ${ADDRESS}.`);
      const trainer = (await this.resolve(TRAINER, id))!;
      const chunk = this.emitFile({ type: 'chunk', id: trainer.id, name: TRAINER_CHUNK });
      return { code: code.replace(ADDRESS, `import.meta.ROLLUP_FILE_URL_${chunk}`), map: null };
    },
  };
}
