/**
 * The scans of a DeltaNet, as `RecurrentKernels` states them. An item is one line of one head of one strand. A thread
 * holds its line in registers, and its neighbours read the same vectors, so there is no barrier.
 */
import type { Matrix } from '../../../matrix';
import type { Scan } from '../../../recurrence/kernels';
import { reads, unrolled, writes, type Launch } from '../../shader';
import { sharing } from './operands';
import { alongStrand } from './walk';

function code(isBack: boolean, { size, targets, strengths, amounts }: Scan): string {
  const eachVector = (line: (i: number) => string): string => unrolled(size / 4, line);
  // An operand with fewer heads repeats.
  const vector = (name: string, i: number): string =>
    `four_${name}(row, head * ${size}u % u.${name}Row + ${4 * i}u)`;
  const ofLine = (name: string): string => `get_${name}(row, line % u.${name}Row)`;
  const dotWith = (name: string, result: string): string =>
    `var ${result} = vec4f(0);\n${eachVector((i) => `${result} = fma(x${i}, ${vector(name, i)}, ${result});`)}`;
  const add = (name: string, weight: string): string =>
    eachVector((i) => `x${i} = fma(vec4f(${weight}), ${vector(name, i)}, x${i});`);
  const fade = eachVector((i) => `x${i} *= decay;`);
  const state = (which: string, value: number): string =>
    `states[(((${which} - 1u) * u.heads + head) * ${size}u + ${value}u) * u.lines + line % u.lines]`;
  const stored = (which: string, i: number): string =>
    `vec4f(${unrolled(4, (j) => state(which, 4 * i + j), ', ')})`;
  const wanted = targets ? ofLine('targets') : '0.0';
  return /* wgsl */ `
fn run(item: u32) {
  let strand = item / (u.heads * u.lines);
  let line = item % (u.heads * u.lines);
  let head = line / u.lines;
  ${alongStrand(isBack, {
    open: `${eachVector((i) => `var x${i} = vec4f(0);`)}\nif (start != 0u) { ${eachVector((i) => `x${i} = ${stored('start', i)};`)} }`,
    step: `let decay = get_decays(row, head);
      ${isBack ? `let weight = ${ofLine('weights')};\n${add('readers', 'weight')}` : fade}
      ${dotWith('probes', 'found')}
      let amount = ${strengths ? `get_strengths(row, head) * (${wanted} - sumLanes(found))` : wanted};
      set_probed(row, line, sumLanes(found));
      ${amounts ? 'set_amounts(row, line, amount);' : ''}
      ${add('directions', 'amount')}
      ${isBack ? fade : `${dotWith('readers', 'seen')}\nset_read(row, line, sumLanes(seen));`}`,
    close: `${isBack ? `if (adds) { ${eachVector((i) => `x${i} += ${stored('finish', i)};`)} }` : ''}
      ${eachVector((i) => unrolled(4, (j) => `${state('finish', 4 * i + j)} = x${i}[${j}];`))}`,
  })}
}`;
}

/** `other` is the reads, or going back the weights. */
export function scan(isBack: boolean, other: Matrix, operands: Scan): Launch {
  const { walk, heads, states, size, lines, probed, amounts, ...inputs } = operands;
  const shared = sharing(
    { probed, amounts, read: isBack ? undefined : other },
    { ...inputs, weights: isBack ? other : undefined },
  );
  return {
    name: `${isBack ? 'scanBack' : 'scan'} ${size} ${inputs.strengths ? 'columns' : 'rows'} ${shared.pattern}`,
    bindings: { ...shared.bindings, states: writes(states, 'f32'), walk: reads(walk.table, 'u32') },
    integers: { ...shared.integers, heads, lines },
    items: walk.strands * heads * lines,
    cost: 16 * other.rows * heads * lines * size,
    code: () => shared.code + code(isBack, operands),
  };
}
