/** The head norm and RoPE, between the projection and attention. An item is one head of one token. */
import { slotsOf, TOKEN, type Heads, type Projection } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { inTeams } from '../team';
import type { Variants } from '../variants';
import { updateOperands, UPDATES } from './lora';

/** A thread has the same vectors in every loop: each of its own in the first half, and its partner in the second. */
const EACH_PAIR = 'for (var i = lane; i < u.half; i += TEAM)';
const EACH = (body: string): string =>
  `${EACH_PAIR} { for (var j = i; j < 2u * u.half; j += u.half) { ${body} } }`;

/** Heads are numbered as in the projection: queries, then keys, then values. `first` is a head's first vector. */
const SHARED = /* wgsl */ `
struct Head { token: u32, first: u32, isQuery: bool, isValue: bool }

fn headOf(item: u32) -> Head {
  let heads = u.queryHeads + 2u * u.kvHeads;
  let index = item % heads;
  return Head(item / heads, index * 2u * u.half, (index < u.queryHeads), (index >= u.queryHeads + u.kvHeads));
}

// Turns the pair (x[i], x[i + half]) by its angle. With a sign of −1 it turns back, which is the gradient.
fn rotate(head: Head, i: u32, low: vec4f, high: vec4f, sign: f32) -> mat2x4f {
  if (head.isValue) { return mat2x4f(low, high); }
  let position = load_tokens(head.token, ${TOKEN.position}u);
  let cosine = load_rope(position, i);
  let sine = sign * load_rope(position, u.half + i);
  return mat2x4f(low * cosine - high * sine, high * cosine + low * sine);
}

fn cacheRow(head: Head, slot: u32) -> u32 { return (head.first / (2u * u.half) - u.queryHeads) * u.slots + slot; }

fn loadHead(head: Head, row: u32, i: u32) -> vec4f {
  if (head.isQuery) { return load_queries(head.token, head.first + i); }
  return load_cache(row, i);
}

fn storeHead(head: Head, row: u32, i: u32, value: vec4f) {
  if (head.isQuery) { store_queries(head.token, head.first + i, value); } else { store_cache(row, i, value); }
}

fn inverseRms(head: Head, lane: u32) -> f32 {
  var squares = vec4f(0);
  ${EACH('let v = load_x(head.token, head.first + j); squares += v * v;')}
  return 1.0 / sqrt(teamSums(sumLanes(squares), lane).y / u.size + u.epsilon);
}`;

const WITH_NORM = /* wgsl */ `
fn isNormed(head: Head) -> bool { return !head.isValue; }
fn weightOf(head: Head, i: u32) -> vec4f { return load_headNorm(select(1u, 0u, head.isQuery), i); }`;

const WITHOUT_NORM = /* wgsl */ `
fn isNormed(head: Head) -> bool { return false; }
fn weightOf(head: Head, i: u32) -> vec4f { return vec4f(1); }`;

const UPDATE = EACH(
  'let at = head.first + j; store_x(head.token, at, load_x(head.token, at) + updateAt(head.token, at));',
);

const forward = (updates: boolean): string => /* wgsl */ `${updates ? UPDATES : ''}
fn share(item: u32, lane: u32) {
  let head = headOf(item);
  let row = cacheRow(head, load_tokens(head.token, ${TOKEN.slot}u));
  ${updates ? UPDATE : ''}
  var scale = 1.0;
  if (isNormed(head)) { scale = inverseRms(head, lane); }
  ${EACH_PAIR} {
    var low = load_x(head.token, head.first + i);
    var high = load_x(head.token, head.first + u.half + i);
    if (isNormed(head)) {
      low = low * scale * weightOf(head, i);
      high = high * scale * weightOf(head, u.half + i);
    }
    let turned = rotate(head, i, low, high, 1.0);
    storeHead(head, row, i, turned[0]);
    storeHead(head, row, u.half + i, turned[1]);
  }
}`;

/** Here `queries` and `cache` are their gradients. The norm's part follows rmsNorm.ts. */
const BACKWARD = /* wgsl */ `
fn share(item: u32, lane: u32) {
  let head = headOf(item);
  let token = head.token;
  let row = cacheRow(head, token);
  ${EACH_PAIR} {
    let turned = rotate(head, i, loadHead(head, row, i), loadHead(head, row, u.half + i), -1.0);
    store_dX(token, head.first + i, turned[0]);
    store_dX(token, head.first + u.half + i, turned[1]);
  }
  if (!isNormed(head)) { return; }

  let scale = inverseRms(head, lane);
  var along = vec4f(0);
  ${EACH('along += load_dX(token, head.first + j) * weightOf(head, j) * load_x(token, head.first + j);')}
  let pull = teamSums(sumLanes(along), lane).y * scale / u.size;
  ${EACH(`
    let unit = load_x(token, head.first + j) * scale;
    let d = load_dX(token, head.first + j);
    store_dX(token, head.first + j, (d * weightOf(head, j) - unit * pull) * scale);
    storeHead(head, row, j, d * unit);`)}
}`;

function launch(
  name: string,
  code: () => string,
  outputs: Launch['bindings'],
  heads: Heads,
  variants: Pick<Variants, 'sums'>,
  lora?: Projection['lora'],
): Launch {
  const { qkv, tokens, rope, headNorm, queryHeads, kvHeads, headWidth, headSize, epsilon } = heads;
  const inputs = { x: (lora ? writes : reads)(qkv), tokens: reads(tokens, 'u32'), rope: reads(rope) };
  const updates = updateOperands(lora);
  const slots = slotsOf(outputs.cache.matrix, heads);
  const fullName = `${name}${headNorm ? ' normed' : ''}${lora ? ' updated' : ''}`;
  return {
    ...inTeams(fullName, 16, variants, () => SHARED + (headNorm ? WITH_NORM : WITHOUT_NORM) + code()),
    bindings: { ...outputs, ...inputs, ...(headNorm && { headNorm: reads(headNorm) }), ...updates.bindings },
    integers: { queryHeads, kvHeads, half: headWidth / 8, slots, ...updates.integers },
    floats: { size: headSize, epsilon, ...updates.floats },
    items: qkv.rows * (queryHeads + 2 * kvHeads),
    cost: 64 * qkv.rows * qkv.cols,
  };
}

/** With `lora`, its update is first added to `heads.qkv`. */
export function prepareHeads(
  queries: Matrix,
  cache: Matrix,
  heads: Heads,
  variants: Pick<Variants, 'sums'>,
  lora?: Projection['lora'],
): Launch {
  const outputs = { queries: writes(queries), cache: writes(cache) };
  return launch('prepareHeads', () => forward(!!lora), outputs, heads, variants, lora);
}

export function prepareHeadsBackward(
  dQkv: Matrix,
  dQueries: Matrix,
  dCache: Matrix,
  heads: Heads,
  variants: Variants,
): Launch {
  const outputs = { dX: writes(dQkv), queries: writes(dQueries), cache: writes(dCache) };
  return launch('prepareHeadsBackward', () => BACKWARD, outputs, heads, variants);
}
