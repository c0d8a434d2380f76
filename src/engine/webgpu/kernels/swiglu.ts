/** gate·σ(gate)·up. Outside decoding, the forward pass is part of the product. */
import { GATE_SPAN, type Lowering } from '../../accelerator';
import type { Gating, Projection } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { lowering, loweringOperands, updateOperands, UPDATES } from './lora';
import { overVectors } from './rows';

const TEAM = GATE_SPAN / 4;

/** An item is one span of one row. */
function gating(updates: boolean, lowers: boolean): string {
  const valueAt = (column: string): string =>
    `load_gateUp(row, ${column})${updates ? ` + updateAt(row, ${column})` : ''}`;
  return /* wgsl */ `${updates ? UPDATES : ''}${lowers ? lowering(TEAM, TEAM) : ''}
fn run(item: u32, lane: u32) {
  let row = item / u.spans;
  let span = item % u.spans;
  let column = ${TEAM}u * span + lane;
  if (column < u.vectors) {
    let gate = ${valueAt('column')};
    let value = gate / (1.0 + safeExp4(-gate)) * (${valueAt('u.vectors + column')});
    store_gated(row, column, value);
    ${lowers ? 'made[lane] = value;' : ''}
  }
  ${lowers ? `lower(row, span, ${TEAM}u * span, min(${TEAM}u, u.vectors - ${TEAM}u * span), lane);` : ''}
}`;
}

export function gate(gated: Matrix, gateUp: Matrix, lora?: Projection['lora'], down?: Lowering): Launch {
  const [updates, lowered] = [updateOperands(lora), loweringOperands(down)];
  const spans = Math.ceil(gated.cols / GATE_SPAN);
  return {
    name: `gate${lora ? ' updated' : ''}${down ? ' lowered' : ''}`,
    bindings: { gated: writes(gated), gateUp: reads(gateUp), ...updates.bindings, ...lowered.bindings },
    integers: { vectors: gated.cols / 4, spans, ...updates.integers, ...lowered.integers },
    floats: updates.floats,
    items: gated.rows * spans,
    teamSize: TEAM,
    cost: 64 * gateUp.rows * gateUp.cols,
    code: () => gating(!!lora, !!down),
  };
}

const BACKWARD = /* wgsl */ `
  let gate = load_gateUp(row, column);
  let up = load_gateUp(row, u.vectors + column);
  let open = 1.0 / (1.0 + safeExp4(-gate));
  let silu = gate * open;
  let d = load_dOut(row, column);
  store_gateUp(row, column, d * up * (open + silu * (1.0 - open)));
  store_gateUp(row, u.vectors + column, d * silu);`;

export function swigluBackward(gateUp: Matrix, dOut: Matrix): Launch {
  const bindings = { gateUp: writes(gateUp), dOut: reads(dOut) };
  return { name: 'swigluBackward', bindings, ...overVectors(dOut, BACKWARD) };
}

const opening = ({ by }: Gating): string => /* wgsl */ `
  let raw = load_gate(row, column);
  let open = 1.0 / (1.0 + safeExp4(-raw));
  let factor = ${by === 'silu' ? 'raw * open' : 'open'};`;

export function gateBy(out: Matrix, gating: Gating): Launch {
  const bindings = { out: writes(out), x: reads(gating.x), gate: reads(gating.gate) };
  const body = `${opening(gating)} store_out(row, column, load_x(row, column) * factor);`;
  return { name: `gateBy ${gating.by}`, bindings, ...overVectors(out, body) };
}

export function gateBackward(dGate: Matrix, dOut: Matrix, gating: Gating): Launch {
  const bindings = { dGate: writes(dGate), dOut: writes(dOut), x: reads(gating.x), gate: reads(gating.gate) };
  const body = /* wgsl */ `${opening(gating)}
  let d = load_dOut(row, column);
  store_dGate(row, column, d * load_x(row, column) * (${gating.by === 'silu' ? 'open + ' : ''}factor * (1.0 - open)));
  store_dOut(row, column, d * factor);`;
  return { name: `gateBackward ${gating.by}`, bindings, ...overVectors(dOut, body) };
}
