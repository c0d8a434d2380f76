/** A run's curves, as they are checked when a run file is opened. A field that a method adds and does not declare is kept as it is. */
import { z } from 'zod';
import type { StepMetrics } from '../learning/report';
import type { Curves } from './curves';
import type { Evaluation } from './evaluation';
import { savedFields } from './registry';

const number = z.number();
const coreStep = z.looseObject({
  step: number,
  success: number.nullable(),
  sessions: number,
  toolErrors: number,
  entropy: number,
  unscored: number,
  tokens: number,
  signal: number,
  kl: number,
  divergence: number.optional(),
  loss: number.nullable(),
  gradientNorm: number.nullable(),
  skipped: z.boolean(),
  samplerGap: z.object({ mean: number, largest: number }).optional(),
  allocation: z
    .object({
      normal: number,
      compaction: number,
      subagent: number,
      succeeded: number.nullable(),
      failed: number.nullable(),
    })
    .optional(),
  positiveGainShare: number.optional(),
  positiveGain: number.optional(),
});
const settingValue = z.union([z.string(), number, z.boolean()]);
const changeSchema = z.object({ step: number, key: z.string(), from: settingValue, to: settingValue });
const choices = z.array(z.array(number));
const setScore = z.object({ avg: number, pass: number });
const text = z.string();
const scores = z.object({
  tasks: number,
  success: number,
  interval: z.tuple([number, number]),
  reward: number,
  f1: number,
  evidence: number.optional(),
});
const heldOutAnswer = z.object({
  question: text,
  set: text,
  rightAnswers: z.array(text),
  answer: text,
  commands: z.array(text),
  success: z.boolean().nullable(),
  reward: number.nullable(),
  f1: number,
  evidence: number.optional(),
  failure: text.optional(),
});
const coreEvaluation = z.looseObject({
  step: number,
  success: number,
  sessions: number,
  tasks: number,
  unscored: number.optional(),
  scores: scores.extend({ sets: z.array(scores.extend({ set: text })) }).optional(),
  episodes: z.object({ reward: number, sets: z.array(z.object({ set: text, reward: number })) }).optional(),
  answers: z.array(heldOutAnswer).optional(),
  choices,
  repeats: setScore.extend({ runs: number, sets: z.record(z.string(), setScore) }).optional(),
  teacher: z.object({ success: number, choices }).optional(),
});

export const stepSchema = (): z.ZodType<StepMetrics> =>
  coreStep.extend(savedFields('step')) as typeof coreStep;

export const evaluationsSchema = (): z.ZodType<Evaluation[]> =>
  z.array(coreEvaluation.extend(savedFields('evaluation')) as typeof coreEvaluation);

export const changesSchema = z.array(changeSchema);

export const curvesSchema = (): z.ZodType<Curves> =>
  z.object({ steps: z.array(stepSchema()), evaluations: evaluationsSchema(), changes: changesSchema });
