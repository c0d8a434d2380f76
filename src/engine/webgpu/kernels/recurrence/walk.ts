import { SEGMENT } from '../../../recurrence/kernels';

/**
 * WGSL that takes each segment of `strand` in turn, or in reverse. `open` may use `start`, the state that it begins
 * from, `step` has `row`, and `close` has `finish` and whether it `adds` to that state.
 */
export function alongStrand(
  isBack: boolean,
  { open, step, close }: Record<'open' | 'step' | 'close', string>,
): string {
  const [start, finish] = isBack ? [SEGMENT.to, SEGMENT.from] : [SEGMENT.from, SEGMENT.to];
  const over = (name: string, of: string): string => /* wgsl */ `
  let ${name}First = load_walk(${of}, ${SEGMENT.first}u);
  let ${name}End = load_walk(${of}, ${SEGMENT.end}u);
  for (var ${name}Turn = ${name}First; ${name}Turn < ${name}End; ${name}Turn++) {
    let ${name} = ${isBack ? `${name}End - 1u - (${name}Turn - ${name}First)` : `${name}Turn`};`;
  return /* wgsl */ `${over('segment', 'strand')}
    let start = load_walk(segment, ${start}u);
    ${open}
    ${over('row', 'segment')}
      ${step}
    }
    let finish = load_walk(segment, ${finish}u);
    let adds = ${isBack ? `load_walk(segment, ${SEGMENT.shares}u) != 0u` : 'false'};
    if (finish != 0u) { ${close} }
  }`;
}
