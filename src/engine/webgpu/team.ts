/** Kernels in which a team of threads shares one row, each taking every `TEAM`-th vector. A team of one needs no barrier. */
import { unrolled, type Launch } from './shader';
import type { Variants } from './variants';

const ALONE = /* wgsl */ `
fn teamSums(x: f32, lane: u32) -> vec2f { return vec2f(0.0, x); }
fn teamMax(x: f32, lane: u32) -> f32 { return x; }
fn teamWait() {}
fn run(item: u32) { share(item, 0u); }`;

const FOUR_PARTS = `vec4f(${unrolled(4, (j) => `ofLanes[i + ${j}u]`, ', ')})`;

/** Every thread adds the parts itself, in one order, so all get the same bits. */
const TOGETHER = /* wgsl */ `
var<workgroup> ofLanes: array<f32, TEAM>;

// The sum over the lanes before this one, and over all.
fn teamSums(x: f32, lane: u32) -> vec2f {
  ofLanes[lane] = x;
  workgroupBarrier();
  var before = vec4f(0);
  var all = vec4f(0);
  for (var i = 0u; i < TEAM; i += 4u) {
    let four = ${FOUR_PARTS};
    before += select(vec4f(0), four, i + vec4u(0, 1, 2, 3) < vec4u(lane));
    all += four;
  }
  workgroupBarrier();
  return vec2f(sumLanes(before), sumLanes(all));
}

fn teamMax(x: f32, lane: u32) -> f32 {
  ofLanes[lane] = x;
  workgroupBarrier();
  var most = vec4f(x);
  for (var i = 0u; i < TEAM; i += 4u) { most = max(most, ${FOUR_PARTS}); }
  workgroupBarrier();
  return maxLane(most);
}

// Between one thread's reading storage and another's writing it.
fn teamWait() { storageBarrier(); }
fn run(item: u32, lane: u32) { share(item, lane); }`;

export const TEAMS: Pick<Variants, 'sums'> = { sums: 'teams' };

/** `code` defines `fn share(item: u32, lane: u32)`. `size` is that of a team, where `sums` has teams at all. */
export function inTeams(
  name: string,
  size: number,
  { sums }: Pick<Variants, 'sums'>,
  code: () => string,
): Pick<Launch, 'name' | 'teamSize' | 'code'> {
  const teamSize = sums === 'teams' ? size : undefined;
  return {
    name: `${name} ${sums}`,
    teamSize,
    code: () => `const TEAM = ${teamSize ?? 1}u;${teamSize ? TOGETHER : ALONE}${code()}`,
  };
}
