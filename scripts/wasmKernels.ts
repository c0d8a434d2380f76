import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import type { Plugin } from 'vite';

const MODULE_ID = 'virtual:wasm-kernels';
const KERNELS = fileURLToPath(new URL('../src/engine/wasm/kernels', import.meta.url));
const CACHE = fileURLToPath(new URL('../.cache', import.meta.url));

const COMMON =
  '-O3 --noAssert --runtime stub --importMemory --maximumMemory 65536 --enable simd --disableWarning 201';
const RELAXED = '--enable relaxed-simd';
const THREADS = '--enable threads --sharedMemory';
const BUILDS: Record<string, string> = {
  plain: COMMON,
  plainThreads: `${COMMON} ${THREADS}`,
  relaxed: `${COMMON} ${RELAXED}`,
  relaxedThreads: `${COMMON} ${RELAXED} ${THREADS}`,
};

async function compile(sources: Record<string, string>, flags: string): Promise<string> {
  const { main } = await import('assemblyscript/asc');
  let binary = '';
  const { error, stderr } = await main(['index.ts', '--outFile', 'kernels.wasm', ...flags.split(' ')], {
    // A decorator on a function is not TypeScript, so the sources keep it in a comment for the linter's sake.
    readFile: (name) => sources[name]?.replaceAll('// @inline', '@inline') ?? null,
    writeFile: (_name, contents) => void (binary = gzipSync(contents).toString('base64')),
  });
  if (error) throw new Error(`The Wasm kernels did not compile:\n${stderr.toString()}`);
  return binary;
}

/** Compiles the AssemblyScript kernels, with and without relaxed SIMD and threads, into one module. */
export function wasmKernels(): Plugin {
  return {
    name: 'wasm-kernels',
    resolveId: (id) => (id === MODULE_ID ? `\0${MODULE_ID}` : undefined),
    async load(id) {
      if (id !== `\0${MODULE_ID}`) return undefined;
      const names = readdirSync(KERNELS).filter((name) => name.endsWith('.ts'));
      const sources = Object.fromEntries(
        names.map((name) => [name, readFileSync(join(KERNELS, name), 'utf8')]),
      );
      const hash = createHash('sha256')
        .update(JSON.stringify([sources, BUILDS, 'gzip']))
        .digest('hex');
      const cached = join(CACHE, `kernels-${hash.slice(0, 16)}.json`);
      if (!existsSync(cached)) {
        const binaries: Record<string, string> = {};
        for (const [name, flags] of Object.entries(BUILDS)) binaries[name] = await compile(sources, flags);
        const draft = `${cached}.${process.pid}`;
        mkdirSync(CACHE, { recursive: true });
        writeFileSync(draft, JSON.stringify(binaries));
        renameSync(draft, cached);
      }
      return `export default ${readFileSync(cached, 'utf8')};`;
    },
  };
}
