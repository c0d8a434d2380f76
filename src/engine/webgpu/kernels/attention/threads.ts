/**
 * Attention with no workgroup memory. A thread holds `owned` heads in named variables, and reads each head that they
 * meet once for them all. Spare places repeat the last real head, and store its result again.
 */
import { range } from '../../../../trace/statistics';
import { unrolled } from '../../shader';

const ARITHMETIC = /* wgsl */ `
fn keyAt(slot: u32, kvHead: u32) -> u32 { return at_cache(kvHead * u.slots + slot, 0u); }
fn valueAt(slot: u32, kvHead: u32) -> u32 { return keyAt(slot, u.kvHeads + kvHead); }

// A running softmax. What has been summed so far is multiplied by \`kept\`, and the newest value by \`weight\`.
struct Running { peak: f32, total: f32, kept: f32, weight: f32 }

fn fold(old: Running, product: f32) -> Running {
  let score = product * u.scale;
  let lesser = safeExp(-abs(score - old.peak));
  let kept = select(1.0, lesser, score > old.peak);
  let weight = select(lesser, 1.0, score > old.peak);
  return Running(max(old.peak, score), fma(old.total, kept, weight), kept, weight);
}

fn mixIn(sum: vec4f, value: vec4f, running: Running) -> vec4f {
  return fma(value, vec4f(running.weight), sum * running.kept);
}

// Returns a weight p and its score's gradient p·(dp − expected), where dp = dOut·value and expected = dOut·out.
fn weightAndSlope(product: f32, logSum: f32, dp: f32, expected: f32) -> vec2f {
  let weight = safeExp(fma(product, u.scale, -logSum));
  return vec2f(weight, weight * (dp - expected));
}`;

/** Chrome's compiler refuses expressions that nest more than 128 deep. */
const LONGEST_CHAIN = 32;

/** The dot product of two heads of `vectors` vectors, given the expression for each vector of each. */
function dot(vectors: number, a: (i: number) => string, b: (i: number) => string): string {
  const chains = range(Math.ceil(vectors / LONGEST_CHAIN)).map(() => 'vec4f(0)');
  for (const i of range(vectors))
    chains[i % chains.length] = `fma(${a(i)}, ${b(i)}, ${chains[i % chains.length]})`;
  return `sumLanes(${chains.join(' + ')})`;
}

export function inThreads(
  vectors: number,
  owned: number,
): Record<'attention' | 'queryGradient' | 'cacheGradient', string> {
  const eachOwned = (line: (j: number) => string): string => unrolled(owned, line);
  const eachVector = (line: (i: number) => string): string => unrolled(vectors, line);
  const load = (name: string, array: string, at: string): string =>
    `let ${name}_at = ${at};\n${eachVector((i) => `let ${name}_${i} = widen_${array}(${array}[${name}_at + ${i}u]);`)}`;
  const zeros = (name: string): string => eachVector((i) => `var ${name}_${i} = vec4f(0);`);
  const dotOf = (a: string, b: string): string =>
    dot(
      vectors,
      (i) => `${a}_${i}`,
      (i) => `${b}_${i}`,
    );
  const addTo = (sum: string, x: string, weight: string): string =>
    eachVector((i) => `${sum}_${i} = fma(${x}_${i}, ${weight}, ${sum}_${i});`);

  /** `open`, `step` and `close` are for one query, which is in q. At each step its key is in k and its value in v. */
  const overKeys = (
    parts: Record<'open' | 'step' | 'close', (j: number) => string>,
  ): string => /* wgsl */ `${ARITHMETIC}
fn run(item: u32) {
  let kvHead = item % u.kvHeads;
  let firstQuery = item / u.kvHeads * ${owned}u;
  ${eachOwned(
    (j) => `let query${j} = min(firstQuery + ${j}u, u.tokenCount * u.group - 1u);
  let head${j} = headOf(query${j}, kvHead);
  ${load(`q${j}`, 'queries', `head${j} * ${vectors}u`)}
  ${parts.open(j)}`,
  )}
  let lastToken = query${owned - 1} / u.group;
  var next = 0u;
  for (var first = firstQuery / u.group; first <= lastToken; first = next) {
    let along = runFrom(first, lastToken);
    ${eachOwned((j) => `let seen${j} = keysSeen(query${j} / u.group, first, along.end);`)}
    for (var i = 0u; i < along.keys; i++) {
      let slot = paths[along.path + i];
      ${load('k', 'cache', 'keyAt(slot, kvHead)')}
      ${load('v', 'cache', 'valueAt(slot, kvHead)')}
      ${eachOwned((j) => `if (i < seen${j}) { ${parts.step(j)} }`)}
    }
    next = along.end;
  }
  ${eachOwned(parts.close)}
}`;

  const attention = overKeys({
    open: (j) => `${zeros(`o${j}`)} var running${j} = Running(LOWEST, 0, 0, 0);`,
    step: (j) => `running${j} = fold(running${j}, ${dotOf(`q${j}`, 'k')});
        ${eachVector((i) => `o${j}_${i} = mixIn(o${j}_${i}, v_${i}, running${j});`)}`,
    close: (j) => `${eachVector((i) => `attended[q${j}_at + ${i}u] = o${j}_${i} / running${j}.total;`)}
  logSums[head${j}] = running${j}.peak + log(running${j}.total);`,
  });

  const queryGradient = overKeys({
    open: (j) => `${zeros(`dq${j}`)} ${load(`d${j}`, 'dAttended', `q${j}_at`)}
  let logSum${j} = logSums[head${j}];
  let expected${j} = expectations[head${j}];`,
    step: (
      j,
    ) => `let found = weightAndSlope(${dotOf(`q${j}`, 'k')}, logSum${j}, ${dotOf(`d${j}`, 'v')}, expected${j});
        ${addTo(`dq${j}`, 'k', 'found.yyyy')}`,
    close: (j) => eachVector((i) => `dQueries[q${j}_at + ${i}u] = dq${j}_${i} * u.scale;`),
  });

  // Each key gathers from the queries that read it, so no two threads write one place.
  const cacheGradient = /* wgsl */ `${ARITHMETIC}
fn run(item: u32) {
  let kvHead = item % u.kvHeads;
  let firstSlot = item / u.kvHeads * ${owned}u;
  ${eachOwned(
    (j) => `let slot${j} = min(firstSlot + ${j}u, u.tokenCount - 1u);
  let end${j} = readersEnd(slot${j}, slot${j});
  ${load(`k${j}`, 'cache', `keyAt(slot${j}, kvHead)`)}
  ${load(`v${j}`, 'cache', `valueAt(slot${j}, kvHead)`)}
  ${zeros(`dk${j}`)} ${zeros(`dv${j}`)}`,
  )}
  let end = readersEnd(firstSlot, slot${owned - 1});
  for (var query = firstSlot * u.group; query < end; query++) {
    let head = headOf(query, kvHead);
    ${load('q', 'queries', `head * ${vectors}u`)}
    ${load('d', 'dAttended', 'q_at')}
    let logSum = logSums[head];
    let expected = expectations[head];
    ${eachOwned(
      (j) => `if (query >= slot${j} * u.group && query < end${j}) {
      let found = weightAndSlope(${dotOf('q', `k${j}`)}, logSum, ${dotOf('d', `v${j}`)}, expected);
      ${addTo(`dk${j}`, 'q', 'found.yyyy')}
      ${addTo(`dv${j}`, 'd', 'found.xxxx')}
    }`,
    )}
  }
  ${eachOwned((j) => eachVector((i) => `dCache[k${j}_at + ${i}u] = dk${j}_${i} * u.scale; dCache[v${j}_at + ${i}u] = dv${j}_${i};`))}
}`;
  return { attention, queryGradient, cacheGradient };
}
