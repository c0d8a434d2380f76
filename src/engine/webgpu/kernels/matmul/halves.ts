/**
 * Turns a product's operands into f16 for the tensor cores. Activations overflow f16 and gradients vanish in it, so each
 * line, which is a row of A or a column of B, is first scaled by a power of two. An f32 value is then split into two f16
 * values, which keep 22 of its 24 bits. A weight of 16 bits needs no second half.
 */
import { depthOf, type Matmul } from '../../../backend';
import { BYTES, type Matrix } from '../../../matrix';
import { reads, unrolled, writes, type Launch } from '../../shader';
import { blocks } from './blocks';
import { pairing } from './finish';

/** Lines go in bands of 16, A's first. A band is a row of squares of 16 steps of depth, each high one before its low one. */
export const bands = (splitsB: boolean): string => /* wgsl */ `
fn squaresDeep() -> u32 { return (u.depth + 15u) / 16u; }
fn bandsOfA() -> u32 { return (u.rows + 15u) / 16u; }
fn startOf(band: u32) -> u32 { return 256u * squaresDeep() * (band + ${splitsB ? 'band' : 'min(band, bandsOfA())'}); }`;

export interface Halves {
  values: Matrix;
  /** A vector for each four lines. */
  scales: Matrix;
  splitsB: boolean;
  bandCount: number;
}

const TEAM = 256;

/** An item is a band. Threads lie side by side along the direction in which their operand is stored. */
function halving(form: Matmul['form'], splitsB: boolean): string {
  const ofOperand = (alongDepth: boolean, read: string, splits: boolean): string => /* wgsl */ `{
    let block = lane ${alongDepth ? '/ 4u ' : ''}% 4u;
    let firstK = ${alongDepth ? 'lane / 16u * 4u + lane % 4u' : 'lane / 4u'};
    var own = vec4f(0);
    for (var k = firstK; 4u * k < u.depth; k += ${TEAM / 4}u) {
      let lines = ${read};
      own = max(own, vec4f(${unrolled(4, (i) => `maxLane(abs(lines[${i}]))`, ', ')}));
    }
    let scales = scalesFor(own, block, firstK);
    if (firstK == 0u) { store_scales(4u * band + block, 0u, scales); }
    for (var k = firstK; k < 4u * squaresDeep(); k += ${TEAM / 4}u) {
      var lines = mat4x4f();
      if (4u * k < u.depth) { lines = ${read}; }
      let at = startOf(band) / 4u + k / 4u * ${splits ? 128 : 64}u + 16u * block + k % 4u;
      ${unrolled(4, (i) => `keep(at + ${4 * i}u, lines[${i}] * scales[${i}], ${splits});`)}
    }
  }`;
  return /* wgsl */ `${bands(splitsB)}
var<workgroup> peaks: array<vec4f, ${TEAM + 32}>;

// The peak of each line lands between 2¹³ and 2¹⁴.
fn scalesFor(own: vec4f, block: u32, place: u32) -> vec4f {
  peaks[4u * place + block] = own;
  workgroupBarrier();
  if (place < 8u) {
    peaks[${TEAM}u + 4u * place + block] = ${greatest(8, (i) => `peaks[4u * place + block + ${32 * i}u]`)};
  }
  workgroupBarrier();
  let peak = ${greatest(8, (i) => `peaks[${TEAM + 4 * i}u + block]`)};
  return ldexp(vec4f(1), clamp(140 - vec4i(bitcast<vec4u>(peak) >> vec4u(23)), vec4i(-100), vec4i(100)));
}

fn keep(at: u32, v: vec4f, splits: bool) {
  // The high half is cut by its bits, since a compiler may drop a conversion to f16 and back.
  let high = bitcast<vec4f>(bitcast<vec4u>(v) & vec4u(0xffffe000u));
  let low = v - high;
  halves[at] = vec2u(pack2x16float(high.xy), pack2x16float(high.zw));
  if (splits) { halves[at + 64u] = vec2u(pack2x16float(low.xy), pack2x16float(low.zw)); }
}

fn run(band: u32, lane: u32) {
  if (band < bandsOfA()) ${ofOperand(form !== 'TN', 'blockOfA(min(4u * band + block, (u.rows - 1u) / 4u), k)', true)}
  else ${ofOperand(form === 'NT', 'transpose(blockOfB(k, columnOf(2u * (band - bandsOfA()) + block / 2u, block % 2u)))', splitsB)}
}`;
}

const greatest = (count: number, value: (i: number) => string): string =>
  count === 1 ? value(0) : `max(${greatest(count - 1, value)}, ${value(count - 1)})`;

export function halvesFor(operands: Matmul, scratch: (name: string, words: number) => Matrix): Halves {
  const { out, b } = operands;
  const [ofA, ofB, deep] = [out.rows, out.cols, depthOf(operands)].map((size) => Math.ceil(size / 16));
  const splitsB = BYTES[b.dtype] !== 2;
  return {
    values: scratch('halves', 128 * deep * (2 * ofA + (splitsB ? 2 : 1) * ofB)),
    scales: {
      ...scratch('scales', 16 * (ofA + ofB)),
      dtype: 'f32',
      rows: 4 * (ofA + ofB),
      cols: 4,
      stride: 4,
    },
    splitsB,
    bandCount: ofA + ofB,
  };
}

export function halve(
  operands: Matmul,
  { values, scales, splitsB, bandCount }: Halves,
  isGated: boolean,
): Launch {
  const { out, a, b, form } = operands;
  const depth = depthOf(operands);
  return {
    name: `halve ${form}${isGated ? ' gated' : ''}`,
    bindings: { halves: writes(values, 'vec2u'), scales: writes(scales), a: reads(a), b: reads(b) },
    integers: { rows: out.rows, pairs: out.cols / 8, depth },
    items: bandCount,
    teamSize: TEAM,
    cost: 16 * (out.rows + out.cols) * depth,
    code: () => blocks(form) + pairing(isGated) + halving(form, splitsB),
  };
}
