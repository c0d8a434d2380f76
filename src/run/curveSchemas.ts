/** A run's curves, as they are checked when a run file is opened. */
import { z } from 'zod';

const number = z.number();
export const stepSchema = z.object({
  step: number,
  success: number,
  sessions: number,
  toolErrors: number,
  entropy: number,
  unscored: number,
  tokens: number,
  signal: number,
  kl: number,
  loss: number.nullable(),
  gradientNorm: number.nullable(),
  skipped: z.boolean(),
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
const evaluationSchema = z.object({
  step: number,
  success: number,
  sessions: number,
  tasks: number,
  choices: z.array(z.array(number)),
});

export const curvesSchema = z.object({
  steps: z.array(stepSchema),
  evaluations: z.array(evaluationSchema),
  changes: z.array(changeSchema).default([]),
});
