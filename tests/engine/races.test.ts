/** @module-tag full */
/** A software adapter runs a workgroup's threads in turn, and so hides a missing barrier. This detector does not. */
import { expect, test } from 'vitest';
import { detectRaces } from 'wgsl_reflect/wgsl_reflect.module.js';
import { TOKEN_WIDTH } from '../../src/engine/backend';
import { matrixOver } from '../../src/engine/matrix';
import { encodeRows } from '../../src/engine/packing';
import { attention, attentionBackward } from '../../src/engine/webgpu/kernels/attention/launch';
import { attendInSplits, SPLITS } from '../../src/engine/webgpu/kernels/attention/splitKeys';
import { matmul } from '../../src/engine/webgpu/kernels/matmul/launch';
import { inSlices } from '../../src/engine/webgpu/kernels/matmul/slices';
import { rmsNormBackward } from '../../src/engine/webgpu/kernels/rmsNorm';
import { gate } from '../../src/engine/webgpu/kernels/swiglu';
import { shaderSource, uniformsOf, type Launch } from '../../src/engine/webgpu/shader';
import { range } from '../../src/trace/statistics';
import { HARDWARE, IS_THOROUGH } from '../support/backends';

const holding = (data: Float32Array | Uint32Array, cols: number) =>
  matrixOver(
    { bytes: data.byteLength, data } as never,
    data.length / cols,
    cols,
    data instanceof Uint32Array ? 'u32' : 'f32',
  );
const zeros = (rows: number, cols: number) => holding(new Float32Array(rows * cols), cols);

const operands = (rows: number, depth: number) => ({
  out: zeros(rows, 8),
  a: zeros(rows, depth),
  b: zeros(8, depth),
  form: 'NT' as const,
});
const product = (form: 'NT' | 'NN', depth: number) =>
  matmul(
    { ...operands(3, depth), ...(form === 'NN' && { b: zeros(depth, 8) }), form },
    HARDWARE,
    undefined,
    {},
  )[0];

/** One sequence, long enough for the first team to go round twice. Its last tokens come first. */
function attending(length: number, isReversed: boolean) {
  const path = range(length);
  const rows = path.map((position) => ({ id: 0, position, path, readersEnd: length }));
  const { tokens, paths } = encodeRows(isReversed ? rows.reverse() : rows);
  return {
    ...{ queryHeads: 1, kvHeads: 1, headSize: 8, headWidth: 8, mostKeys: length, pathCount: 1 },
    ...{ tokens: holding(tokens, TOKEN_WIDTH), paths: holding(paths, 1), cache: zeros(2 * length, 8) },
    ...{ queries: zeros(length, 8), attended: zeros(length, 8), logSums: zeros(length, 1) },
  };
}
const gradients = {
  dQueries: zeros(33, 8),
  dCache: zeros(66, 8),
  dAttended: zeros(33, 8),
  expectations: zeros(33, 1),
};
const backward = (isReversed: boolean) => attentionBackward(gradients, attending(33, isReversed), HARDWARE);
const lowering = { a: zeros(8, 8), low: zeros(1, 8) };
const [splitting, merging] = attendInSplits(attending(130, true), zeros(SPLITS, 12), lowering);
const norm = { x: zeros(1, 8), weight: zeros(1, 8), size: 8, epsilon: 1 };

/** The detector gives every thread the result of one thread's call, so those that only return an index are written in place. */
function inlined(source: string): string {
  const found = /fn (\w+)\(([^)]*)\) -> (?:u32|vec2u) \{\s*return ([^;]*);\s*\}/.exec(source);
  if (!found) return source;
  const [definition, name, parameters, body] = found;
  const names = parameters.split(', ').map((parameter) => parameter.split(':')[0]);
  let rest = source.replace(definition, '');
  for (let start; (start = rest.search(new RegExp(`\\b${name}\\(`))) >= 0;) {
    const operands = [''];
    let at = start + name.length + 1;
    for (let depth = 0; depth > 0 || rest[at] !== ')'; at++) {
      depth += Number(rest[at] === '(') - Number(rest[at] === ')');
      if (depth === 0 && rest[at] === ',') operands.push('');
      else operands[operands.length - 1] += rest[at];
    }
    const filled = body.replace(/(?<![.\w])\w+/g, (word) =>
      names.includes(word) ? `(${operands[names.indexOf(word)]})` : word,
    );
    rest = `${rest.slice(0, start)}(${filled})${rest.slice(at + 1)}`;
  }
  return inlined(rest);
}

function racesIn(launch: Launch, source: string) {
  const uniform = new Uint32Array(64);
  uniform.set(uniformsOf(launch));
  const buffers = Object.values(launch.bindings).map(({ matrix }) => matrix.storage['data'].slice());
  const { races, errors } = detectRaces(source, 'main', [1, 1, 1], { 0: { ...[{ uniform }, ...buffers] } });
  expect(errors).toEqual([]);
  return races.length;
}

const BARRIER = 'workgroupBarrier();';

// Each barrier that is left out takes another slow run of the detector.
test.each([
  ['the tiled product', [0, 1], product('NN', 24)],
  ['the staged product', [0, 1, 2], product('NT', 136)],
  ['the sliced product', [0, 1], inSlices(operands(3, 8), 16)],
  ["a team's sum", [0, 1], rmsNormBackward(zeros(1, 8), zeros(1, 8), norm, HARDWARE)],
  ['flash attention', IS_THOROUGH ? [0, 2, 3, 4, 5] : [4], attention(attending(33, true), HARDWARE)],
  ["the queries' gradient", IS_THOROUGH ? [0, 5] : [], backward(true)[1]],
  ["the keys' gradient", IS_THOROUGH ? [3, 6] : [], backward(false)[2]],
  ["the values' gradient", IS_THOROUGH ? [3, 4] : [], backward(false)[3]],
  ['split attention', [0, 1], splitting],
  ['its merging', [0], merging],
  ['the gate', [0], gate(zeros(1, 8), zeros(1, 16), undefined, lowering)],
])('%s has no race, and would have one without any of the barriers %j', (_, needed, launch) => {
  const pieces = inlined(shaderSource(launch)).split(BARRIER);
  expect(racesIn(launch, pieces.join(BARRIER))).toBe(0);
  for (const missing of needed) {
    const source = pieces.slice(0, missing + 1).join(BARRIER) + pieces.slice(missing + 1).join(BARRIER);
    expect(racesIn(launch, source), `barrier ${missing}`).toBeGreaterThan(0);
  }
});
