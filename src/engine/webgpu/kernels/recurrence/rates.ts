/** How fast each head of a DeltaNet forgets and learns. An item is one head of one token, padding included. */
import { TOKEN } from '../../../backend';
import type { Matrix } from '../../../matrix';
import type { Rates, RateTerms } from '../../../recurrence/kernels';
import { reads, type Launch } from '../../shader';
import { sharing, type Shared } from './operands';

function overHeads(
  name: string,
  like: Matrix,
  shared: Shared,
  body: string,
  more: Partial<Launch> = {},
): Launch {
  return {
    name: `${name} ${shared.pattern}`,
    bindings: { ...shared.bindings, ...more.bindings },
    integers: { ...shared.integers, width: like.cols, ...more.integers },
    items: like.rows * like.cols,
    cost: 4096 * like.rows * like.cols,
    code: () => /* wgsl */ `${shared.code}
fn sigmoid(x: f32) -> f32 { return 1.0 / (1.0 + safeExp(-x)); }

fn run(item: u32) {
  let token = item / u.width;
  let head = item % u.width;
  ${body}
}`,
  };
}

const RATES = /* wgsl */ `
  // A GPU's log is loose near 1, and a decay is raised to the power of thousands of tokens. So softplus is a series.
  let x = get_rawDecays(token, head) + get_weights(1u, head);
  let e = safeExp(-abs(x));
  let s = e / (e + 2.0);
  var series = 0.0;
  for (var odd = 15.0; odd > 0.0; odd -= 2.0) { series = series * s * s + 2.0 / odd; }
  set_decays(token, head, safeExp(-safeExp(get_weights(0u, head)) * (series * s + max(x, 0.0))));
  set_strengths(token, head, sigmoid(get_rawStrengths(token, head)));`;

export const findRates = (decays: Matrix, strengths: Matrix, rates: Rates): Launch =>
  overHeads('findRates', decays, sharing({ decays, strengths }, { ...rates }), RATES);

/** Also leaves the gradient of each token's total log-decay, from the start of its path, in `dTotals`. */
const STRENGTHS = /* wgsl */ `
  let strength = get_strengths(token, head);
  var dStrength = vec4f(0);
  var dTotal = vec4f(0);
  for (var at = head * u.lines; at < (head + 1u) * u.lines && head < u.heads; at += 4u) {
    let d = four_dAmounts(token, at);
    let probed = four_probed(token, at);
    dStrength += d * (four_values(token, at) - probed);
    dTotal += four_dRead(token, at) * four_read(token, at) - d * (four_amounts(token, at) + strength * probed);
  }
  set_dRawStrengths(token, head, sumLanes(dStrength) * strength * (1.0 - strength));
  set_dTotals(token, head, sumLanes(dTotal));`;

const DECAYS = /* wgsl */ `
  // A token's decay is part of its own total, and of that of every token after it.
  var dLog = 0.0;
  for (var later = load_tokens(token, ${TOKEN.readersEnd}u); later > token; later--) { dLog += get_dTotals(later - 1u, head); }
  let open = sigmoid(get_rawDecays(token, head) + get_weights(1u, head));
  set_dRawDecays(token, head, -dLog * safeExp(get_weights(0u, head)) * open);`;

export function findRatesBackward(
  dRawDecays: Matrix,
  dRawStrengths: Matrix,
  { rawDecays, weights }: Rates,
  terms: RateTerms,
): Launch[] {
  const { heads, tokens, scratch: dTotals, ...inputs } = terms;
  const integers = { heads, lines: inputs.values.cols / heads };
  return [
    overHeads('strengthsBackward', dTotals, sharing({ dRawStrengths, dTotals }, inputs), STRENGTHS, {
      integers,
    }),
    overHeads('decaysBackward', dTotals, sharing({ dRawDecays }, { dTotals, rawDecays, weights }), DECAYS, {
      bindings: { tokens: reads(tokens, 'u32') },
    }),
  ];
}
