/**
 * Causal attention over a shared prompt and a sequence's own tokens. No score matrix is stored: the forward pass
 * keeps a running softmax, and the backward pass rebuilds each weight from the saved log-sum.
 */
import { TOKEN, type Attention } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, unrolled, writes, type Launch } from '../shader';

/** Pieces of WGSL for a head of `vectors` vectors, each in a named variable. */
function headCode(vectors: number): {
  each(line: (i: number) => string): string;
  load(name: string, array: string, at: string): string;
  dot(a: string, b: string): string;
} {
  return {
    each: (line) => unrolled(vectors, line),
    load: (name, array, at) => unrolled(vectors, (i) => `let ${name}${i} = ${array}[${at} + ${i}u];`),
    dot: (a, b) => `sumLanes(${unrolled(vectors, (i) => `${a}${i} * ${b}${i}`, ' + ')})`,
  };
}

/** For kernels whose item is one query: finds its `token`, `head` and index `query`, and loads it into q0…. */
function openQuery(vectors: number): string {
  return /* wgsl */ `
  let token = item / u.queryHeads;
  let head = item % u.queryHeads;
  let query = at_queries(token, head * ${vectors}u);
  ${headCode(vectors).load('q', 'queries', 'query')}`;
}

/** Runs `body` for each slot that the query sees, with its key in k0… and its value in v0…. Masked keys are skipped. */
function overKeys(vectors: number, body: string): string {
  const { load } = headCode(vectors);
  return /* wgsl */ `
  let sharedStart = load_tokens(token, ${TOKEN.sharedStart}u);
  let sharedCount = load_tokens(token, ${TOKEN.sharedEnd}u) - sharedStart;
  let ownStart = load_tokens(token, ${TOKEN.ownStart}u);
  let count = load_tokens(token, ${TOKEN.position}u) + 1u;
  let firstKey = at_cache(0u, head / (u.queryHeads / u.kvHeads) * ${vectors}u);
  let keyToValue = u.kvHeads * ${vectors}u;
  let scale = u.scale;
  for (var i = 0u; i < count; i++) {
    let key = firstKey + (i + select(ownStart - sharedCount, sharedStart, i < sharedCount)) * 2u * keyToValue;
    ${load('k', 'cache', 'key')}
    ${load('v', 'cache', 'key + keyToValue')}
    ${body}
  }`;
}

function forwardCode(vectors: number): string {
  const { each, dot } = headCode(vectors);
  const fold = /* wgsl */ `
    let score = ${dot('q', 'k')} * scale;
    let newPeak = max(peak, score);
    let kept = safeExp(peak - newPeak);
    let weight = safeExp(score - newPeak);
    peak = newPeak;
    total = total * kept + weight;
    ${each((i) => `o${i} = o${i} * kept + v${i} * weight;`)}`;
  return /* wgsl */ `
fn run(item: u32) {
  ${openQuery(vectors)}
  ${each((i) => `var o${i} = vec4f(0);`)}
  var peak = LOWEST;
  var total = 0.0;
  ${overKeys(vectors, fold)}
  ${each((i) => `attended[query + ${i}u] = o${i} / total;`)}
  store_logSums(token, head, peak + log(total));
}`;
}

/** With weights p and dp = dOut·value, a score's gradient is p·(dp − expected), where expected = dOut·out. */
function queryGradientCode(vectors: number): string {
  const { each, load, dot } = headCode(vectors);
  const gather = /* wgsl */ `
    let dScore = safeExp(${dot('q', 'k')} * scale - logSum) * (${dot('d', 'v')} - expected);
    ${each((i) => `dq${i} += k${i} * dScore;`)}`;
  return /* wgsl */ `
fn run(item: u32) {
  ${openQuery(vectors)}
  ${load('d', 'dAttended', 'query')}
  ${load('o', 'attended', 'query')}
  ${each((i) => `var dq${i} = vec4f(0);`)}
  let logSum = load_logSums(token, head);
  let expected = ${dot('d', 'o')};
  ${overKeys(vectors, gather)}
  ${each((i) => `dQueries[query + ${i}u] = dq${i} * scale;`)}
  store_expectations(token, head, expected);
}`;
}

/** Each key gathers from the queries that read it, so no two threads write one place. */
function cacheGradientCode(vectors: number): string {
  const { each, load, dot } = headCode(vectors);
  return /* wgsl */ `
fn run(item: u32) {
  let slot = item / u.kvHeads;
  let kvHead = item % u.kvHeads;
  let key = at_cache(slot, kvHead * ${vectors}u);
  let value = key + u.kvHeads * ${vectors}u;
  ${load('k', 'cache', 'key')}
  ${load('v', 'cache', 'value')}
  ${each((i) => `var dk${i} = vec4f(0); var dv${i} = vec4f(0);`)}
  let queryHeads = u.queryHeads;
  let group = queryHeads / u.kvHeads;
  let readersEnd = load_tokens(slot, ${TOKEN.readersEnd}u);
  let scale = u.scale;
  for (var token = slot; token < readersEnd; token++) {
    let firstHead = token * queryHeads + kvHead * group;
    for (var head = firstHead; head < firstHead + group; head++) {
      ${load('q', 'queries', `head * ${vectors}u`)}
      ${load('d', 'dAttended', `head * ${vectors}u`)}
      let weight = safeExp(${dot('q', 'k')} * scale - logSums[head]);
      let dScore = weight * (${dot('d', 'v')} - expectations[head]);
      ${each((i) => `dk${i} += q${i} * dScore; dv${i} += d${i} * weight;`)}
    }
  }
  ${each((i) => `dCache[key + ${i}u] = dk${i} * scale; dCache[value + ${i}u] = dv${i};`)}
}`;
}

function launch(
  name: string,
  code: (vectors: number) => string,
  heads: number,
  bindings: Launch['bindings'],
  { tokens, queries, cache, queryHeads, kvHeads, headWidth, headSize, mostKeys }: Attention,
): Launch {
  return {
    name: `${name} ${headWidth}`,
    bindings: { ...bindings, tokens: reads(tokens, 'u32'), queries: reads(queries), cache: reads(cache) },
    integers: { queryHeads, kvHeads },
    floats: { scale: headSize ** -0.5 },
    items: tokens.rows * heads,
    cost: 8 * tokens.rows * queries.cols * mostKeys,
    code: () => code(headWidth / 4),
  };
}

export function attention(operands: Attention): Launch {
  const outputs = { attended: writes(operands.attended), logSums: writes(operands.logSums, 'f32') };
  return launch('attention', forwardCode, operands.queryHeads, outputs, operands);
}

/** `expectations` is scratch, shaped like the log-sums. */
export function attentionBackward(
  dQueries: Matrix,
  dCache: Matrix,
  dAttended: Matrix,
  expectations: Matrix,
  operands: Attention,
): Launch[] {
  const inputs = { dAttended: reads(dAttended), logSums: reads(operands.logSums, 'f32') };
  const ofQueries = {
    dQueries: writes(dQueries),
    expectations: writes(expectations, 'f32'),
    attended: reads(operands.attended),
  };
  const ofCache = { dCache: writes(dCache), expectations: reads(expectations, 'f32') };
  return [
    launch('queryGradient', queryGradientCode, operands.queryHeads, { ...ofQueries, ...inputs }, operands),
    launch('cacheGradient', cacheGradientCode, operands.kvHeads, { ...ofCache, ...inputs }, operands),
  ];
}
