import fc from 'fast-check';
import katex from 'katex';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { withRun } from '../../bench/study';
import { partsAbout, recordLesson, sceneOf } from '../../scripts/lessonRuns';
import { decodeRecording, recordingPath } from '../../src/app/lessons/recording';
import { FINAL_SUCCESS, moved, rowsRight, SUCCESS_TREND } from '../../src/lessons/findings';
import { GLOSSARY, wordsOf } from '../../src/lessons/glossary';
import { hasEnded, settingsOf, type Formula, type Scene } from '../../src/lessons/lesson';
import { recordingOf, type LessonName, type RecordingName } from '../../src/lessons/names';
import { inSymbols, inValues } from '../../src/lessons/typesetting';
import { LESSON_NAMES, LESSONS } from '../../src/methods/lessons';

const recorded = (name: RecordingName) =>
  decodeRecording(new Blob([readFileSync(`public/${recordingPath(name)}`)]));

const RUNS = LESSON_NAMES.flatMap((name) => [false, true].map((isBroken) => ({ name, isBroken })));

/** The two sides of a formula, worked out from the TeX that is shown. */
function sidesOf({ tex, quantities }: Formula) {
  const arithmetic = tex
    .replace(/\\dfrac\{(.*)\}\{(.*)\}/, '($1) / ($2)')
    .replace(/\\lfloor\\sqrt\{(.*)\}\\rfloor/, 'Math.floor(Math.sqrt($1))')
    .replace('\\,', '*')
    .replace(/@(\w+)/g, (_, name) => `(${quantities[name].value})`);
  return arithmetic.split('=').map((side) => new Function(`return ${side}`)() as number);
}

/** Every session of each kept step's first two groups. */
function* scenesIn(scene: Scene): Generator<Scene> {
  for (const trace of scene.traces)
    for (const [group, { rollouts }] of trace.groups.slice(0, 2).entries())
      for (const [rollout, { sessions }] of rollouts.entries())
        for (const { path } of sessions) yield { ...scene, trace, group, rollout, path, effects: undefined };
}

describe.each(RUNS)('$name, broken: $isBroken', ({ name, isBroken }) => {
  const lesson = LESSONS[name];
  const parts = partsAbout(lesson, isBroken);

  test('the recording is a whole run with the lesson’s settings', async () => {
    const recording = await recorded(recordingOf(name, isBroken));
    expect(recording.recipe).toBe(lesson.recipe);
    expect(recording.settings).toEqual(settingsOf(lesson, isBroken, 1));
    expect(hasEnded(recording)).toBe(true);
    expect(recording.traces.at(-1)!.metrics.step).toBe(recording.settings.steps);
    expect(parts.filter(({ experiment }) => experiment)).toHaveLength(1);
  });

  test(
    'its words are whole and its formulas are true, whatever is selected',
    { tags: ['full'] },
    async () => {
      const recording = await recorded(recordingOf(name, isBroken));
      const words = new Set<string>();
      for (const part of parts) {
        const opening = sceneOf(recording, part);
        if (part.formula)
          for (const tex of [inSymbols, inValues].map((typeset) => typeset(part.formula!(opening)!)))
            katex.renderToString(tex, { strict: false, trust: true });
        for (const scene of [opening, ...scenesIn(opening)]) {
          [...part.says(scene), ...(part.experiment?.finds(scene) ?? [])].forEach((each) => words.add(each));
          const formula = part.formula?.(scene);
          const [left, right] = formula ? sidesOf(formula) : [0, 0];
          if (!(Math.abs(left - right) < 1e-3)) expect.fail(`${part.title}: ${inValues(formula!)}`);
        }
      }
      const shown = [...words].flatMap(wordsOf).map(({ text }) => text);
      expect(shown.filter((text) => /NaN|undefined|Infinity|[{}*]/.test(text))).toEqual([]);
    },
  );
});

const REPLAYED_STEPS = 3;

/** How far the first steps of a fresh run are from the recording, as a share, in the figures that an update moves. */
async function driftFromRecording(name: LessonName, changes = {}) {
  const kept = await recorded(name);
  return withRun(kept.recipe, { ...kept.settings, ...changes }, async (run) => {
    const drifts: number[] = [];
    for (const wanted of kept.steps.slice(0, REPLAYED_STEPS)) {
      const { metrics } = await run.train();
      for (const figure of ['gradientNorm', 'entropy', 'kl', 'success'] as const)
        drifts.push(Math.abs(metrics[figure] - wanted[figure]) / Math.max(1e-3, Math.abs(wanted[figure])));
    }
    return Math.max(...drifts);
  });
}

test.each(LESSON_NAMES)(
  'the first updates of %s are those that were recorded',
  { tags: ['full'] },
  async (name) => {
    expect(await driftFromRecording(name)).toBeLessThan(0.05);
  },
);

test('that check notices another update rule', { tags: ['full'] }, async () => {
  for (const changes of [{ 'credit.estimator': 'rloo' }, { 'train.learningRate': 0.0012 }])
    expect(await driftFromRecording('agentflow', changes)).toBeGreaterThan(0.05);
});

test('a fresh run gives what was recorded', async () => {
  const [fresh, kept] = [await recordLesson(LESSONS.grpo, true, 1), await recorded('grpo-broken')];
  expect(fresh.traces[0].groups.map(({ task }) => task)).toEqual(
    kept.traces[0].groups.map(({ task }) => task),
  );
  // Processors round differently, and a token or two may follow.
  expect(fresh.evaluations[0].success).toBeCloseTo(kept.evaluations[0].success, 1);
});

test.each([
  ['grpo', /both tries were wrong/, /enough lucky tries/],
  ['agentflow', /damages both/, /It survived/],
  ['mosaic', /did not carry it alone/, /learnt something all the same/],
  ['combee', /kept too little/, /many lessons got through/],
] as const)('the broken %s run is told otherwise when it does not break', async (name, broke, survived) => {
  const part = partsAbout(LESSONS[name], true)[0];
  const told = async (isBroken: boolean) =>
    part.experiment!.finds(sceneOf(await recorded(recordingOf(name, isBroken)), part)).join(' ');
  expect(await told(true)).toMatch(broke);
  expect(await told(false)).toMatch(survived);
});

const runWith = (...successes: number[]) =>
  ({ evaluations: successes.map((success) => ({ success })) }) as Scene;

test('words of direction and outcomes agree with the percentages on screen', () => {
  const share = fc.integer({ min: 0, max: 240 }).map((solved) => solved / 240);
  fc.assert(
    fc.property(share, share, (from, to) => {
      const [before, after] = moved([from, to]).match(/\d+/g)!.map(Number);
      const outcome = after - before >= 10 ? 0 : before - after >= 10 ? 2 : 1;
      expect(SUCCESS_TREND.outcomeOf(runWith(from, to))).toBe(outcome);
      expect(moved([from, to])).toMatch([/^rose/, /^changed little/, /^fell/][outcome]);
      expect(FINAL_SUCCESS.outcomeOf(runWith(from, to))).toBe(after < 50 ? 0 : after <= 80 ? 1 : 2);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('a row is right only if the true column is the sole favourite', () => {
  const evaluations = [
    {
      choices: [
        [2, 2],
        [0, 0],
      ],
    },
    {
      choices: [
        [3, 1],
        [1, 3],
      ],
    },
  ];
  expect(rowsRight({ evaluations, grid: { truth: [0, 1] } } as Scene)).toEqual([0, 2]);
});

test('a paragraph splits at its terms and stresses, and other braces stay', () => {
  expect(wordsOf('A {token|word}, *3* {constructor}')).toEqual([
    { text: 'A ' },
    { text: 'word', term: 'token' },
    { text: ', ' },
    { text: '3', isStressed: true },
    { text: ' ' },
    { text: '{constructor}' },
  ]);
  for (const term of Object.keys(GLOSSARY)) expect(wordsOf(`{${term}}`)).toEqual([{ text: term, term }]);
});

test('a negative value is bracketed after a sign', () => {
  const quantity = (value: number) => ({ tex: 'x', meaning: '', value, target: 'reward' as const });
  const formula = {
    tex: '@a = @b + @c',
    quantities: { a: quantity(-1), b: quantity(0.5), c: quantity(-1.5) },
  };
  expect(inValues(formula).replace(/\\htmlData\{.*?\}/g, '')).toBe('{-1} = {0.5} + {(-1.5)}');
});

test('a damaged recording is refused', async () => {
  const cut = readFileSync(`public/${recordingPath('grpo')}`).subarray(0, 5000);
  await expect(decodeRecording(new Blob([cut]))).rejects.toThrow();
});
