import { expect, test } from 'vitest';
import { mentionsOf, namesIn } from '../../src/learning/tutors/mentions';

test('a word that only opens a sentence is not a name to search for', () => {
  expect(
    namesIn([
      'Where was the maker of Red Kite born?',
      '[Red Kite] A film by Ann B. Voss, Ben Quill and others. It was shot in Oslo. Salt Road followed.',
    ]),
  ).toEqual(['Red Kite', 'Ann B. Voss', 'Ben Quill', 'Oslo', 'Salt Road']);
  expect(namesIn(['Why is the sky blue?'])).toEqual(['Why is the sky']);
});

test("a mention does not run on from a page's name into what follows it", () => {
  const first = (title, text) => mentionsOf([title], [text])[0].text;
  expect(first('Otto, Count of Bar', '- Hugh, Count of Bar: Count Otto of Bar')).toBe('Count Otto of Bar');
  expect(first('Otto, Count of Bar', '[Hugh, Count of Bar] Count Otto of Bar had a son')).toBe(
    'Count Otto of Bar',
  );
  expect(first('Kite: The Return', 'Who made Kite: The Return?')).toBe('Kite: The Return');
});
