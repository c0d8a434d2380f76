/** The frame round every WGSL kernel: its bindings, its uniforms, and which item a thread works on. */
import { range } from '../../trace/statistics';
import { FORMATS, isBlockType, type BlockType } from '../formats';
import type { DataType, Matrix } from '../matrix';

/** How a kernel sees a matrix. `four` is four floats at a time, widened to f32 whatever their stored type. */
export type View = 'four' | 'f32' | 'u32' | 'vec2u' | 'f16';

export interface Binding {
  matrix: Matrix;
  view: View;
  writable: boolean;
}

export const reads = (matrix: Matrix, view: View = 'four'): Binding => ({ matrix, view, writable: false });
export const writes = (matrix: Matrix, view: View = 'four'): Binding => ({ matrix, view, writable: true });

export interface Launch {
  /** Names the pipeline, so it must include whatever `code` depends on. Lengths are uniforms and never part of it. */
  name: string;
  /**
   * Each binding `x` gives the kernel an array `x`, `at_x(row, column)` for an index into it, `load_x(row, column)`,
   * and if it is writable `store_x(row, column, value)`. `raw_x` loads a `Raw_x` that `widen_x` finishes. Columns
   * count elements of the view.
   */
  bindings: Record<string, Binding>;
  /** Both kinds are fields of the uniform `u`. */
  integers?: Record<string, number>;
  floats?: Record<string, number>;
  items: number;
  /** Set on the parts of a launch that has been split. */
  firstItem?: number;
  /** Roughly the multiply-adds of the whole launch, to keep each submit short. */
  cost: number;
  /** Defines `fn run(item: u32)`. Called once for each pipeline. */
  code(): string;
  /** When set, an item is a whole workgroup of this many threads, and `run` also takes the thread's index in it. */
  teamSize?: number;
  /** The optional feature that `code` uses. With `matrices`, `run` also takes the subgroup's index. */
  extension?: keyof typeof DIRECTIVES;
}

const DIRECTIVES = {
  subgroups: 'enable subgroups;',
  // The compiler cannot tell that what depends on a subgroup's index is the same throughout that subgroup.
  matrices: `enable f16; enable subgroups; enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);`,
};

const WORKGROUP_SIZE = 64;

export const workgroupsOf = ({ items, teamSize }: Launch): number =>
  teamSize ? items : Math.ceil(items / WORKGROUP_SIZE);

/** A laptop's GPU has up to 40 cores, and each wants a workgroup or two. */
export const FULL_GPU = 64;

/** Writes a line for each index. Named variables stay in registers, where an indexed array would spill. */
export function unrolled(count: number, line: (index: number) => string, separator = '\n'): string {
  return range(count).map(line).join(separator);
}

const PRELUDE = /* wgsl */ `
// Infinity may become any value on a GPU, so this stands in for its negative.
const LOWEST = -1e30f;

// exp overflows on some GPUs. Below -87 this is exactly 0, as on Wasm.
fn safeExp(x: f32) -> f32 { return select(exp(clamp(x, -87.0, 87.0)), 0.0, x < -87.0); }
fn safeExp4(x: vec4f) -> vec4f { return select(exp(clamp(x, vec4f(-87), vec4f(87))), vec4f(0), x < vec4f(-87)); }
fn sumLanes(v: vec4f) -> f32 { return (v.x + v.y) + (v.z + v.w); }
fn maxLane(v: vec4f) -> f32 { return max(max(v.x, v.y), max(v.z, v.w)); }`;

/**
 * Each half of a word is a signed 15-bit fraction of 2^shift, and then one bit of a code for the shift. The codes go in
 * single steps from −4 to 7, where most values are, and then 9, 13, 19 and 27, so that none overflows.
 */
const B16 = /* wgsl */ `
fn shiftOf(code: i32) -> i32 { return code - 4 + max(0, code - 11) * max(0, code - 11); }

fn fromB16(v: vec2u) -> vec4f {
  let halves = bitcast<vec4i>(vec4u(v.x << 16u, v.x, v.y << 16u, v.y));
  let code = dot((halves >> vec4u(16)) & vec4i(1), vec4i(1, 2, 4, 8));
  return vec4f(halves >> vec4u(17)) * ldexp(1.0, shiftOf(code) - 14);
}

fn toB16(v: vec4f) -> vec2u {
  let needed = i32(bitcast<u32>(maxLane(abs(v))) >> 23u) - 126;
  let code = clamp(needed + 4, 0, 11) + dot(vec4i(vec4i(needed) > vec4i(7, 9, 13, 19)), vec4i(1));
  let fractions = vec4i(clamp(round(v * ldexp(1.0, 14 - shiftOf(code))), vec4f(-16383), vec4f(16383)));
  let halves = bitcast<vec4u>(2 * fractions + ((vec4i(code) >> vec4u(0, 1, 2, 3)) & vec4i(1))) & vec4u(0xffff);
  return halves.xz | (halves.yw << vec2u(16));
}`;

/** Packed weights stay u32 until they are widened, and need no `shader-f16`. */
const WIDEN: Partial<Record<DataType, string>> = {
  f16: 'vec4f(unpack2x16float(v.x), unpack2x16float(v.y))',
  bf16: 'bitcast<vec4f>(vec4u(v.x << 16u, v.x & 0xffff0000u, v.y << 16u, v.y & 0xffff0000u))',
  b16: 'fromB16(v)',
};

/** A shader has at most one quantised binding. Its blocks are aligned to two bytes only. */
function declareBlocks(name: string, type: BlockType, index: number): string {
  const { values, bytes, wgsl } = FORMATS[type];
  return /* wgsl */ `
@group(0) @binding(${index + 1}) var<storage, read> ${name}: array<u32>;
fn fourBytes(at: u32) -> vec4u {
  let shift = 8u * (at % 4u);
  var word = ${name}[at / 4u] >> shift;
  ${bytes % 4 ? `word |= select(${name}[(at + 3u) / 4u] << (32u - shift), 0u, shift == 0u);` : ''}
  return (vec4u(word) >> vec4u(0, 8, 16, 24)) & vec4u(255);
}
fn signed(bytes: vec4u) -> vec4f { return vec4f(bitcast<vec4i>(bytes << vec4u(24)) >> vec4u(24)); }
// Scales are often subnormal, and a GPU may flush those to zero.
fn halfAt(at: u32) -> f32 {
  let bits = ${name}[at / 4u] >> (8u * (at % 4u));
  let size = select(bitcast<f32>(((bits & 0x7fffu) << 13u) + (112u << 23u)), f32(bits & 0x3ffu) * 0x1p-24f, (bits & 0x7c00u) == 0u);
  return select(size, -size, (bits & 0x8000u) != 0u);
}
fn load_${name}(row: u32, column: u32) -> vec4f {
  let vector = u.${name}Offset + row * u.${name}Stride + column;
  let at = vector / ${values / 4}u * ${bytes}u;
  let i = vector % ${values / 4}u * 4u;
  ${wgsl}
}
alias Raw_${name} = vec4f;
fn raw_${name}(row: u32, column: u32) -> vec4f { return load_${name}(row, column); }
fn widen_${name}(v: vec4f) -> vec4f { return v; }`;
}

function declare(name: string, { matrix, view, writable }: Binding, index: number): string {
  if (isBlockType(matrix.dtype)) return declareBlocks(name, matrix.dtype, index);
  const widen = WIDEN[matrix.dtype];
  const value = view === 'four' ? 'vec4f' : view;
  const stored = widen ? 'vec2u' : value;
  const store = `fn store_${name}(row: u32, column: u32, v: ${value}) { ${name}[at_${name}(row, column)] = ${matrix.dtype === 'b16' ? 'toB16(v)' : 'v'}; }`;
  return /* wgsl */ `
@group(0) @binding(${index + 1}) var<storage, ${writable ? 'read_write' : 'read'}> ${name}: array<${stored}>;
fn at_${name}(row: u32, column: u32) -> u32 { return u.${name}Offset + row * u.${name}Stride + column; }
fn widen_${name}(v: ${stored}) -> ${value} { return ${widen ?? 'v'}; }
alias Raw_${name} = ${stored};
fn raw_${name}(row: u32, column: u32) -> ${stored} { return ${name}[at_${name}(row, column)]; }
fn load_${name}(row: u32, column: u32) -> ${value} { return widen_${name}(${name}[at_${name}(row, column)]); }
${writable ? store : ''}`;
}

/** Cuts a launch into equal parts of about `cost`, each enough to fill a GPU. Items own their outputs, so the result is the same. */
export function split(launch: Launch, cost: number): Launch[] {
  const parts = Math.min(Math.ceil(launch.cost / cost), Math.floor(workgroupsOf(launch) / FULL_GPU));
  if (parts < 2) return [launch];
  const edge = (part: number): number => Math.floor((part * launch.items) / parts);
  return range(parts).map((part) => ({
    ...launch,
    firstItem: edge(part),
    items: edge(part + 1) - edge(part),
    cost: launch.cost / parts,
  }));
}

export function pipelineKey({ name, bindings }: Launch): string {
  return `${name} ${Object.values(bindings).map(({ matrix }) => matrix.dtype)}`;
}

export function shaderSource(launch: Launch): string {
  const { bindings, integers = {}, floats = {}, teamSize, extension } = launch;
  const bySubgroup = extension === 'matrices';
  const views = Object.keys(bindings).flatMap((name) => [`${name}Offset`, `${name}Stride`]);
  const fields = [
    ...['firstItem', 'items', ...views, ...Object.keys(integers)].map((name) => `${name}: u32`),
    ...Object.keys(floats).map((name) => `${name}: f32`),
  ];
  return /* wgsl */ `${extension ? DIRECTIVES[extension] : ''}
struct Uniforms { ${fields.join(', ')} }
@group(0) @binding(0) var<uniform> u: Uniforms;
${Object.entries(bindings)
  .map(([name, binding], index) => declare(name, binding, index))
  .join('')}
${PRELUDE}
${Object.values(bindings).some(({ matrix }) => matrix.dtype === 'b16') ? B16 : ''}
${launch.code()}

@compute @workgroup_size(${teamSize ?? WORKGROUP_SIZE})
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
  ${bySubgroup ? '@builtin(subgroup_id) subgroup: u32,' : ''}
) {
  let item = ${teamSize ? 'id.y * grid.x + id.x' : `(id.y * grid.x + id.x) * ${WORKGROUP_SIZE}u + lane`};
  if (item < u.items) { run(u.firstItem + item${teamSize ? ', lane' : ''}${bySubgroup ? ', subgroup' : ''}); }
}`;
}

/** The room for one launch's uniforms, which is also the alignment that offsets need. */
export const UNIFORM_BYTES = 256;

const words = new Uint32Array(UNIFORM_BYTES / 4);
const floats = new Float32Array(words.buffer);

/** In the order that `shaderSource` declares them. */
export function uniformsOf(launch: Launch): Uint32Array {
  let at = 0;
  words[at++] = launch.firstItem ?? 0;
  words[at++] = launch.items;
  for (const { matrix, view } of Object.values(launch.bindings)) {
    const unit = view === 'four' ? 4 : 1;
    words[at++] = matrix.offset / unit;
    words[at++] = matrix.stride / unit;
  }
  for (const value of Object.values(launch.integers ?? {})) words[at++] = value;
  for (const value of Object.values(launch.floats ?? {})) floats[at++] = value;
  return words.slice(0, at);
}
