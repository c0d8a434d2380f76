/** `npm run bench:pack`: one archive that runs the kernel tests and the benchmark on a Linux machine with no network. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'vite';

const [FOLDER, ARCHIVE] = ['.cache/tessera-bench', '.cache/tessera-bench.tar.xz'];
const MOST_BYTES = 50e6;
const COPIED = [
  ...['package.json', 'index.js', `dist/linux-${process.arch}`].map((name) => `node_modules/webgpu/${name}`),
  'public/models/pocket',
  ...['qwen3_5', 'qwen3', 'qwen2', 'llama', 'quantised'].map((name) => `tests/fixtures/${name}`),
  ...['large_jobs.py', 'train_step.py'].map((name) => `bench/speed/${name}`),
];

function stop(message: string): never {
  console.error(message);
  process.exit(1);
}

if (process.platform !== 'linux')
  stop("The pack takes this machine's Node and Vulkan loader, so make it on Linux.");
if (/libnode|libicu/.test(execFileSync('ldd', [process.execPath], { encoding: 'utf8' })))
  stop('This Node needs libraries of its own. Make the pack with a build from nodejs.org.');
const loader = /libvulkan\.so\.1 .*=> (.*)/.exec(
  execFileSync('/sbin/ldconfig', ['-p'], { encoding: 'utf8' }),
)?.[1];
if (!loader || !existsSync(loader)) stop('The pack needs the Vulkan loader. Install libvulkan1.');

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(join(FOLDER, 'lib'), { recursive: true });
await build({
  logLevel: 'error',
  publicDir: false,
  resolve: { alias: [{ find: /^vitest$/, replacement: realpathSync('tests/pack/vitest.js') }] },
  ssr: { noExternal: true, external: ['webgpu'] },
  build: {
    ssr: true,
    // Beside the fixtures, and two folders below the root, as the sources expect.
    outDir: join(FOLDER, 'tests/bundle'),
    rolldownOptions: {
      input: { kernels: 'tests/pack/kernels.js', speed: 'bench/pack/speed.ts' },
      output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js' },
    },
  },
});
for (const path of COPIED) cpSync(path, join(FOLDER, path), { recursive: true });
cpSync(realpathSync(process.execPath), join(FOLDER, 'node'));
cpSync(realpathSync(loader), join(FOLDER, 'lib/libvulkan.so.1'));
cpSync('bench/pack/run', join(FOLDER, 'run'));
writeFileSync(join(FOLDER, 'package.json'), '{ "type": "module" }\n');
execFileSync('tar', ['-cJf', ARCHIVE, '-C', '.cache', 'tessera-bench'], {
  env: { ...process.env, XZ_OPT: '-T0 -4' },
});

const { size } = statSync(ARCHIVE);
console.log(`${ARCHIVE}: ${(size / 1e6).toFixed(1)} MB`);
if (size > MOST_BYTES) stop('That is past the 50 MB that it is meant to fit.');
