import { expect, test } from 'vitest';
import { nodeSandbox } from '../../src/cli/sandbox';
import { checkRule, scorerFor, suggestedRule, type RewardRule } from '../../src/worlds/own/rewards';

const score = (rule: RewardRule, reply: string, answers: string | string[], question = 'Which?') =>
  scorerFor(rule, nodeSandbox)({ question, answers: [answers].flat() }, reply);
const valueOf = async (...given: Parameters<typeof score>) => (await score(...given)).value;

test.each([
  ['the  Blue Kettle!', 'Blue kettle', 1],
  ['Blue Kettle Inn', 'Blue Kettle', 0],
  ['Well, <answer>Oslo</answer>', 'Oslo', 1],
  ['Answer: Rome\nNo. Answer: Oslo', 'Oslo', 1],
  ['so \\boxed{\\frac{1}{2}}', '\\frac{1}{2}', 1],
  ['Cafe\u0301', 'Café', 1],
  ['15', '1.5', 0],
  ['3', '-3', 0],
  ['C', 'C++', 0],
  ['the', 'A', 0],
  ['', '?', 0],
  ['NYC', ['New York', 'nyc'], 1],
])('exact match of "%s" with %j is %i', async (reply, answers, value) => {
  expect(await valueOf({ kind: 'exact' }, reply, answers)).toBe(value);
});

test.each([
  ['the red fox runs', 'red fox', 0.8],
  ['fox fox fox', 'red fox', 0.4],
  ['fox red', 'red fox', 1],
  ['hen', 'red fox', 0],
  ['', 'red fox', 0],
  ['fox', ['red fox', 'fox cub den'], 2 / 3],
])('token F1 of "%s" with %j is %f, and only 1 is a success', async (reply, answers, value) => {
  expect(await score({ kind: 'f1' }, reply, answers)).toEqual({
    value,
    success: value === 1,
    parts: { f1: value },
  });
});

test.each([
  ['It costs $1,200.50.', '1200.5', '0', 1],
  ['1,5', '1.5', '0', 1],
  ['3/4', '0.75', '0', 1],
  ['−3', '-3', '0', 1],
  ['3', '-3', '0', 0],
  ['1e3', '1,000', '0', 1],
  ['7 or 8', '7', '0', 0],
  ['Answer: 7\nI checked 2 times', '7', '0', 1],
  ['none', '0', '0', 0],
  ['0.31', '0.3', '0.01', 1],
  ['0.311', '0.3', '0.01', 0],
  ['-202', '-200', '1%', 1],
  ['203', '200', '1%', 0],
])('the number in "%s" against %s within %s gives %i', async (reply, answer, tolerance, value) => {
  expect(await valueOf({ kind: 'number', tolerance }, reply, answer)).toBe(value);
});

const OPTIONS = 'Which is in Norway?\nA. Rome\nB. Oslo\nC. Lyon';

test.each([
  ['b', 'B', 1],
  ['(B) Oslo', 'B', 1],
  ['oslo', 'B', 1],
  ['B', 'Oslo', 1],
  ['A good guess is B', 'B', 1],
  ['A or B', 'B', 0],
  ['C', 'B', 0],
  ['', 'B', 0],
])('the choice in "%s" against %s gives %i', async (reply, answer, value) => {
  expect(await valueOf({ kind: 'choice' }, reply, answer, OPTIONS)).toBe(value);
});

test.each([
  ['^\\d{4}$', 'in\n1846', 1],
  ['^\\d{4}$', '18460', 0],
  ['city=(\\w+)', 'city=OSLO', 1],
  ['city=(\\w+)', 'city=Rome Oslo', 0],
  ['city=(\\w+)?', 'city=', 0],
])('the pattern %s on %j gives %i', async (pattern, reply, value) => {
  expect(await valueOf({ kind: 'pattern', pattern }, reply, 'Oslo')).toBe(value);
});

test('a catastrophic pattern is stopped, and scores the next reply', async () => {
  const rule = { kind: 'pattern', pattern: '^(?:a+)+$' } as const;
  await expect(score(rule, `${'a'.repeat(60)}!`, 'a')).rejects.toThrow(
    'the pattern failed: it ran past the limit of 1 s',
  );
  expect(await valueOf(rule, 'aaa', 'a')).toBe(1);
});

test.each([
  ['(reply, { question, answers }) => reply.length / question.length + answers.length', 2.5, true],
  ['async () => -0.25', -0.25, false],
  ['(reply) => reply === "abc"', 1, true],
])('the function %s gives %f', async (code, value, success) => {
  const rule = { kind: 'function', code: `export default ${code}` } as const;
  expect(await score(rule, 'abc', ['x', 'y'])).toMatchObject({ value, success });
});

test.each([
  ['() => { throw new Error("no rubric") }', 'the reward failed: Error: no rubric'],
  ['() => {}', 'the reward gave undefined'],
  ['() => 0 / 0', 'the reward gave NaN'],
  ['() => 1e200', 'the reward gave 1e+200'],
  ['() => "1"', 'the reward gave "1"'],
  ['() => ({ score: 1 })', 'the reward gave {"score":1}'],
])('the function %s gives no reward, and says why', async (code, cause) => {
  await expect(score({ kind: 'function', code: `export default ${code}` }, '', 'x')).rejects.toThrow(cause);
});

const withAnswers = (...answers: string[]) => answers.map((each) => ({ question: OPTIONS, answers: [each] }));

test('a rule under which a task could never be right is refused by that task', () => {
  expect(() => checkRule({ kind: 'number', tolerance: '0' }, withAnswers('1', '2 or 3'))).toThrow(
    'task 2, "2 or 3"',
  );
  expect(() => checkRule({ kind: 'choice' }, withAnswers('Oslo', 'B', 'Bern'))).toThrow('task 3, "Bern"');
  expect(() => checkRule({ kind: 'pattern', pattern: '(' }, [])).toThrow('the pattern cannot be used');
});

test('the suggested reward follows the look of all the answers', () => {
  const kinds = [
    ['A', 'C'],
    ['1', '-2.5'],
    ['1', '007'],
    ['A', 'Oslo'],
  ].map((answers) => suggestedRule(withAnswers(...answers)).kind);
  expect(kinds).toEqual(['choice', 'number', 'exact', 'exact']);
});
