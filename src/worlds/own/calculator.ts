/** Arithmetic by recursive descent. It has no names but those below, so there is nothing to escape to. */
import { BadCall } from '../tools';

const round = (value: number, places = 0): number =>
  (Math.sign(value) * Math.round(Number((Math.abs(value) * 10 ** places).toPrecision(15)))) / 10 ** places;
const { sqrt, abs, exp, floor, ceil, min, max, pow, sin, cos, tan, log, log10, log2 } = Math;
const FUNCTIONS = new Map<string, (...values: number[]) => number>(
  Object.entries({
    sqrt,
    abs,
    exp,
    floor,
    ceil,
    min,
    max,
    pow,
    sin,
    cos,
    tan,
    ln: log,
    log,
    log10,
    log2,
    round,
  }),
);
const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['e', Math.E],
]);
const SIGNS: Record<string, string> = { '×': '*', '÷': '/', '−': '-', '**': '^' };
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]\w*|\*\*|\S/g;
const MOST_CHARACTERS = 1000;
/** Fewer than a double has, so that 0.1 + 0.2 is 0.3. */
const DIGITS = 14;

export function calculate(expression: string): string {
  if (expression.length > MOST_CHARACTERS)
    throw new BadCall(`an expression may have ${MOST_CHARACTERS} characters`);
  const tokens = (expression.toLowerCase().replace(/=\s*$/, '').match(TOKEN) ?? []).map((token) =>
    Object.hasOwn(SIGNS, token) ? SIGNS[token] : token,
  );
  const take = (token: string): boolean => tokens[0] === token && !!tokens.shift();
  const unexpected = (token?: string): BadCall =>
    new BadCall(
      token
        ? `"${token}" is out of place. Write plain numbers, with no commas or units`
        : 'the expression ends too soon',
    );

  function sum(): number {
    for (let value = product(); ;)
      if (take('+')) value += product();
      else if (take('-')) value -= product();
      else return value;
  }
  function product(): number {
    for (let value = signed(); ;)
      if (take('*')) value *= signed();
      else if (take('/')) value /= signed();
      else if (take('mod') || take('%')) value %= signed();
      else return value;
  }
  function signed(): number {
    if (take('-')) return -signed();
    if (take('+')) return signed();
    const value = atom();
    // Before another number, % is a remainder.
    const base = !/^[\d.(]/.test(tokens[1] ?? '') && take('%') ? value / 100 : value;
    return take('^') ? base ** signed() : base;
  }
  function closed<T>(value: T): T {
    if (!take(')')) throw unexpected(tokens[0]);
    return value;
  }
  function atom(): number {
    const token = tokens.shift() ?? '';
    if (token === '(') return closed(sum());
    if (/^\.?\d/.test(token)) return Number(token);
    if (CONSTANTS.has(token)) return CONSTANTS.get(token)!;
    const apply = FUNCTIONS.get(token);
    if (!apply || !take('(')) throw unexpected(token);
    const values = [sum()];
    while (take(',')) values.push(sum());
    if (values.length > 1 && !['min', 'max', 'pow', 'round'].includes(token))
      throw new BadCall(`${token} takes one number`);
    return closed(apply(...values));
  }

  const value = sum();
  if (tokens.length) throw unexpected(tokens[0]);
  if (!Number.isFinite(value)) throw new BadCall('the result is not a finite number');
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(DIGITS)));
}
