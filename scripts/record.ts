/** Makes every lesson's recordings from real runs on seed 1, or with `--recipe` those of one lesson. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ONLY_RECIPE } from '../bench/study';
import { recordingPath } from '../src/app/lessons/recording';
import { LESSONS } from '../src/run/lessons/lessons';
import { LESSON_NAMES, recordingOf } from '../src/run/lessons/names';
import { sizeInWords } from '../src/trace/units';
import { recordLesson } from './lessonRuns';

const SEED = 1;

/** Lists of numbers, one for each token, are most of a file. They keep the digits that the page shows. */
function rounded(this: unknown, _: string, value: unknown): unknown {
  if (typeof value !== 'number' || Number.isInteger(value)) return value;
  return Array.isArray(this) ? Number(value.toFixed(5)) : Number(value.toPrecision(7));
}

for (const name of LESSON_NAMES.filter((each) => !ONLY_RECIPE || LESSONS[each].recipe === ONLY_RECIPE))
  for (const isBroken of [false, true]) {
    const recording = await recordLesson(LESSONS[name], isBroken, SEED);
    const bytes = gzipSync(JSON.stringify(recording, rounded), { level: 9 });
    const path = join('public', recordingPath(recordingOf(name, isBroken)));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
    const success = recording.evaluations.map((each) => each.success.toFixed(2));
    console.log(`${path}: ${sizeInWords(bytes.length)}, held-out success ${success[0]} to ${success.at(-1)}`);
  }
