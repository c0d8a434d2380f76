import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

/** A folder may import only from the tiers after its own. Every tier after `methods` is the core, which names no paper. */
const TIERS = [
  ['library'],
  ['app', 'cli'],
  ['benchmark', 'node'],
  ['methods'],
  ['export', 'lessons', 'pocket'],
  ['run'],
  ['data', 'learning'],
  ['credit'],
  ['rollout'],
  ['remote'],
  ['models', 'worlds'],
  ['engine', 'io'],
  ['trace'],
];
const DOM = ['window', 'document', 'navigator', 'localStorage', 'sessionStorage', 'indexedDB', 'location'];

const after = (folder) => TIERS.slice(TIERS.findIndex((tier) => tier.includes(folder)) + 1).flat();

/** `files` may import from the folders `allowed` alone, and may know the `page`, `node` or neither. */
function boundaries(files, allowed, platform) {
  const others = TIERS.flat().filter((folder) => !allowed.includes(folder));
  const banned = [
    // The library's types are the command line's JSON lines too.
    {
      regex: `^(\\.\\./)+(?!library/api)(${others.join('|')})(/|$)`,
      message: `${files} may import only lower tiers.`,
    },
  ];
  if (!files.startsWith('src/methods/'))
    banned.push({ regex: '/methods/\\w+/', message: "Only src/methods may look into a paper's folder." });
  if (platform !== 'page')
    banned.push({ regex: '^(react|zustand)|/view/', message: 'Only views know React.' });
  if (platform !== 'node')
    banned.push({
      regex: '^(node:|(fs|path|os|webgpu)(/|$))',
      message: 'Only node/, cli/ and library/ know Node.',
    });
  const dynamicImports = banned.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\u002F')}/]`,
    message,
  }));
  return {
    files: [files],
    rules: {
      'no-restricted-imports': ['error', { patterns: banned }],
      'no-restricted-syntax': ['error', ...dynamicImports],
      'no-restricted-globals': [
        'error',
        ...(platform === 'page' ? [] : DOM),
        ...(platform === 'node' ? [] : ['process']),
      ],
    },
  };
}

const PLATFORMS = { app: 'page', cli: 'node', node: 'node', library: 'node' };
const from = (folder) => [folder, ...after(folder)];

export default [
  { ignores: ['dist', 'lib', '.*/', '**/.venv'] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}', 'bench/**/*.ts', 'scripts/**/*.ts', 'examples/methods/**/*.{ts,tsx}'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // Methods add their fields to the core's interfaces.
      '@typescript-eslint/no-empty-object-type': ['error', { allowInterfaces: 'always' }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  { files: ['src/app/**/*.{ts,tsx}', '**/view/*.{ts,tsx}'], ...reactHooks.configs.flat.recommended },
  ...TIERS.flat().map((folder) => boundaries(`src/${folder}/**/*.{ts,tsx}`, from(folder), PLATFORMS[folder])),
  // A paper's panels are part of the page, and its commands part of the command line.
  boundaries('src/methods/{views.ts,*/view/*.{ts,tsx}}', from('app'), 'page'),
  boundaries('src/methods/{commands.ts,*/cli/*.ts}', from('cli'), 'node'),
];
