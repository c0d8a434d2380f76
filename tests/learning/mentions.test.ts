import { expect, test } from 'vitest';
import { namesIn } from '../../src/learning/tutors/mentions';

test('a word that only opens a sentence is not a name to search for', () => {
  expect(
    namesIn([
      'Where was the maker of Red Kite born?',
      '[Red Kite] A film by Ann B. Voss, Ben Quill and others. It was shot in Oslo. Salt Road followed.',
    ]),
  ).toEqual(['Red Kite', 'Ann B. Voss', 'Ben Quill', 'Oslo', 'Salt Road']);
  expect(namesIn(['Why is the sky blue?'])).toEqual(['Why is the sky']);
});
