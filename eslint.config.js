import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

/** A folder may import only from the tiers after its own. */
const TIERS = [
  ['app', 'cli'],
  ['run'],
  ['methods'],
  ['agents', 'credit'],
  ['models', 'worlds'],
  ['engine'],
  ['trace'],
];
const DOM = ['window', 'document', 'navigator', 'localStorage', 'sessionStorage', 'indexedDB', 'location'];

function boundaries(folder, tier) {
  const above = TIERS.slice(0, tier + 1)
    .flat()
    .filter((other) => other !== folder);
  const banned = [
    {
      regex: `^(\\.\\./)+(src/)?(${above.join('|')})(/|$)`,
      message: `src/${folder} may import only lower tiers.`,
    },
  ];
  if (folder !== 'app') banned.push({ regex: '^(react|zustand)', message: 'Only src/app knows React.' });
  if (folder !== 'cli') {
    banned.push({ regex: '^(node:|(fs|path|os|webgpu)(/|$))', message: 'Only src/cli knows Node.' });
  }
  const dynamicImports = banned.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\u002F')}/]`,
    message,
  }));
  return {
    files: [`src/${folder}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns: banned }],
      'no-restricted-syntax': ['error', ...dynamicImports],
      'no-restricted-globals': [
        'error',
        ...(folder === 'app' ? [] : DOM),
        ...(folder === 'cli' ? [] : ['process']),
      ],
    },
  };
}

export default [
  { ignores: ['dist', 'lib', '.*/'] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}', 'bench/**/*.ts', 'scripts/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['src/app/**'], ...reactHooks.configs.flat.recommended },
  ...TIERS.flatMap((folders, tier) => folders.map((folder) => boundaries(folder, tier))),
];
