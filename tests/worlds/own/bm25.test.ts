import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range } from '../../../src/trace/statistics';
import { IndexBuilder } from '../../../src/worlds/own/bm25';
import { Vocabulary } from '../../../src/worlds/own/vocabulary';

function search(passages: string[], query: string, most = passages.length) {
  const builder = new IndexBuilder();
  for (const passage of passages) builder.add(passage);
  return builder.finish().search(query, most);
}

const hit = (passage: number, score: number) => ({ passage, score: expect.closeTo(score, 5) });

test('scores match a computation by hand', () => {
  // The mean length is 2, so the lengths 3, 2 and 1 damp by 1.65, 1.2 and 0.75.
  const passages = ['cat cat dog', 'dog fish', 'bird'];
  // Cat is in one of three, ln(1 + 2.5 / 1.5) = 0.980829, and dog in two, ln(1 + 1.5 / 2.5) = 0.470004.
  // Passage 0 has 0.980829 × 4.4 / 3.65 + 0.470004 × 2.2 / 2.65, and passage 1 has 0.470004 × 2.2 / 2.2.
  expect(search(passages, 'Cat, dog, dog and unicorn')).toEqual([hit(0, 1.572561), hit(1, 0.470004)]);
  expect(search(passages, 'bird')).toEqual([hit(2, 1.233042)]);
  expect(search(passages, 'unicorn ?')).toEqual([]);
});

test('the best few match the formula on any passages, with ties in order', () => {
  const words = fc.array(fc.constantFrom(...'abcde'), { maxLength: 8 });
  fc.assert(
    fc.property(fc.array(words, { minLength: 1 }), fc.constantFrom(...'abcde'), (passages, word) => {
      const mean = passages.flat().length / passages.length;
      const holding = passages.filter((each) => each.includes(word)).length;
      const rarity = Math.log(1 + (passages.length - holding + 0.5) / (holding + 0.5));
      const expected = passages
        .map((each, at) => {
          const count = each.filter((other) => other === word).length;
          return [at, (rarity * count * 2.2) / (count + 1.2 * (0.25 + (0.75 * each.length) / mean))];
        })
        .filter(([, score]) => score > 0)
        .sort((a, b) => b[1] - a[1]);
      const found = search(
        passages.map((each) => each.join(' ')),
        word,
        3,
      );
      expect(found).toEqual(expected.slice(0, 3).map(([at, score]) => hit(at, score)));
    }),
    { seed: 1 },
  );
});

test.each([
  ['Le CAFÉ—noir', 'cafe'],
  ['nai\u0308ve', 'naïve'],
  ['“ﬁve”', 'five'],
  ['東京タワーは高い', '東京'],
  ['Москва', 'МОСКВА'],
  ['서울 특별시', '서울'],
  ['room_101', '101'],
])('%s is found by %s', (passage, query) => {
  expect(search(['other words', passage], query).map((each) => each.passage)).toEqual([1]);
});

test('a word that is repeated past what a byte counts stays that word', () => {
  const passages = ['a '.repeat(300), 'b'];
  expect(search(passages, 'b').map(({ passage }) => passage)).toEqual([1]);
  expect(search(passages, 'a')[0].score).toBeCloseTo(Math.log(2) * 2.2, 1);
});

test('each word keeps its id as the vocabulary grows, even two with one hash', () => {
  const [vocabulary, words] = [new Vocabulary(), ['declinate', 'macallums', ...range(5000).map(String)]];
  const idsOf = (adds: boolean) =>
    words.map((word) => vocabulary.idOf(`<${word}>`, 1, word.length + 1, adds));
  expect(idsOf(true)).toEqual(range(words.length));
  expect(idsOf(false)).toEqual(range(words.length));
  expect(vocabulary.idOf('other', 0, 5, false)).toBe(-1);
});
