import fc from 'fast-check';
import { expect, test } from 'vitest';
import { playbookMarkdown, readPlaybook } from '../../../src/methods/combee/markdown';
import { listOf } from '../../../src/methods/combee/workflow/prompts';
import {
  citationsIn,
  insightIn,
  listIn,
  oneLine,
  withoutCitations,
} from '../../../src/methods/combee/workflow/replies';

const TIPS = [
  { id: 1, text: 'friend @archive' },
  { id: 12, text: 'Round last.' },
];

test.each([
  ['- a\n- b', ['a', 'b']],
  ['Here you are:\n\n1. a\r\n2) b  c\n* [7] d\nI hope that helps.', ['a', 'b c', 'd']],
  ['None.', []],
  ['- none', []],
  ['I would add a line about units.', undefined],
  ['-5 is the answer', undefined],
])('the list in %j', (reply, items) => expect(listIn(reply)).toEqual(items));

test.each([
  [
    'helpful [1]\nharmful [12]\nLesson: Check units.',
    { lesson: 'Check units.', helpful: [1], harmful: [12] },
  ],
  ['[12]: helpful\n[1] was harmful\n**Lesson:** none', { lesson: '', helpful: [12], harmful: [1] }],
  ['helpful [1, 12, 99] Lesson:\n\nA.\nMore talk.', { lesson: 'A.', helpful: [1, 12], harmful: [] }],
  ['harmful friend @archive\nLesson: friend @web', { lesson: 'friend @web', helpful: [], harmful: [1] }],
  ['helpful [1]', undefined],
  ['Lesson:', undefined],
  ['Lesson: "', undefined],
])('the insight in %j', (reply, insight) => expect(insightIn(reply, TIPS)).toEqual(insight));

test('citations are read from a reply, and are no part of its answer', () => {
  const reply = '[1] 2.50\nUsed: [12], [3]';
  expect([withoutCitations(reply), citationsIn(reply, TIPS)]).toEqual(['[1] 2.50', [TIPS[1]]]);
});

const pieces = [
  '- ',
  '1. ',
  '\n',
  '\r\n',
  ' ',
  '#',
  '[1]',
  '[12]',
  'Lesson:',
  'harmful',
  'helpful',
  'none',
  '<!--',
  '-->',
  '<!-- helpful 1, harmful 2 -->',
];
const text = fc
  .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'grapheme', maxLength: 4 })))
  .map((parts) => parts.join('').replaceAll('\0', ''));

test('whatever a model writes, each line read from it is one line, and only cited lines are tagged, once', () => {
  fc.assert(
    fc.property(text, (reply) => {
      for (const item of listIn(reply) ?? []) expect(item).toMatch(/^\S(.*\S)?$/u);
      const { helpful = [], harmful = [] } = insightIn(reply, [TIPS[0]]) ?? {};
      expect([...helpful, ...harmful]).toBeOneOf([[], [1]]);
    }),
  );
});

test('a list in the form that is asked for is read back', () => {
  const items = fc.array(fc.lorem({ maxCount: 6 }));
  fc.assert(fc.property(items, (each) => void expect(listIn(listOf(each))).toEqual(each)));
});

test('any playbook comes back from Markdown with its counts', () => {
  const line = fc.record({
    id: fc.nat(),
    text: text.map(oneLine).filter(Boolean),
    helpful: fc.nat(9999),
    harmful: fc.nat(9999),
  });
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      expect(readPlaybook('a.md', playbookMarkdown(lines))).toEqual(
        lines.map(({ text, helpful, harmful }) => ({ text, counts: { helpful, harmful } })),
      );
    }),
  );
});

test('Markdown as people write it loses no text', () => {
  const written =
    '\ufeff# Mine\r\n\r\nBe careful.\r\n\r\n## Sums\r\n1. Round\r\n   last.\r\n  * <b>Never</b> guess\r\n---\r\n-\r\n';
  expect(readPlaybook('a.md', written).map(({ text }) => text)).toEqual([
    'Be careful.',
    'Round last.',
    '<b>Never</b> guess',
  ]);
});

test('words typed after the counts join the line, and the comment does not', () => {
  expect(readPlaybook('a.md', '- Round <!-- helpful 3, harmful 1 --> last,\n  to cents.')).toEqual([
    { text: 'Round last, to cents.', counts: { helpful: 3, harmful: 1 } },
  ]);
});

test('a file that is no playbook is refused by name', () => {
  expect(() => readPlaybook('a.md', 'PK\0\0')).toThrow('a.md: it is not text');
  expect(() => readPlaybook('a.md', 'x'.repeat(2_000_001))).toThrow('a.md: it is past the limit of 2 MB');
});

test('rows with no dash are lines of their own, unless they are indented', () => {
  const lines = readPlaybook('a.md', '- friend @archive\nmentor @census\nrival\n  @ledger');
  expect(lines.map(({ text }) => text)).toEqual(['friend @archive', 'mentor @census', 'rival @ledger']);
});
