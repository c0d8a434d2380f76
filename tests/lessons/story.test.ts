import '../../src/methods';
import { expect, test } from 'vitest';
import { termsIn } from '../../src/lessons/glossary';
import { learntInWords } from '../../src/lessons/story';
import { adviceFor } from '../../src/run/advice';
import { settingsFor } from '../../src/run/recipes';

test('a run is said to have learnt only if its choices got better', () => {
  const grid = { columnKind: 'source', truth: [1, 0] };
  const told = (last) =>
    learntInWords({
      grid,
      evaluations: [
        {
          choices: [
            [1, 1],
            [1, 1],
          ],
        },
        { choices: last },
      ],
    });
  expect(
    told([
      [0, 5],
      [4, 1],
    ]),
  ).toBe('It learnt to choose the right source 90% of the time, up from 50%.');
  expect(
    told([
      [5, 0],
      [1, 4],
    ]),
  ).toBe('It chooses the right source 10% of the time, and began at 50%.');
});

test('terms are found once each, as whole words, and no text is lost', () => {
  const text = 'Rollouts earn a reward again; a rollout is not a regrouping.';
  expect(termsIn(text).flatMap(({ term }) => term ?? [])).toEqual(['rollout', 'reward']);
  expect(
    termsIn(text)
      .map((words) => words.text)
      .join(''),
  ).toBe(text);
});

test('groups that are half all right and half all wrong are not said to leave little to learn', () => {
  const steps = [1, 2, 3].map((step) => ({ step, signal: 0, success: 0.5, unscored: 0 }));
  expect(adviceFor({ recipe: 'grpo', settings: settingsFor('grpo', true) }, steps)).toContain(
    'either all right or all wrong',
  );
});
