/** Lays sequences out in the KV cache, end to end with no padding, and with each prompt stored once. */
import { TOKEN, TOKEN_WIDTH } from './backend';

/** A prompt, and the slots needed for the tokens after it. */
export interface Demand {
  prompt: readonly number[];
  room: number;
}

/** Where one sequence lies: its prompt in [promptStart, promptEnd), and its own tokens in [start, end). */
export interface Seat {
  /** Which demand this is. */
  index: number;
  promptStart: number;
  promptEnd: number;
  start: number;
  end: number;
}

/** Sequences that share a prompt. They follow it directly, so the tokens that read any one slot are adjacent. */
export interface Family {
  prompt: readonly number[];
  seats: Seat[];
}

export interface Pack {
  families: Family[];
  slots: number;
}

/** A family's backward pass is one unit of work, so tying sequences together for a token or two is a loss. */
const SHORTEST_SHARED_PROMPT = 4;

function groupByPrompt(demands: readonly Demand[]): number[][] {
  const groups = new Map<string | number, number[]>();
  demands.forEach(({ prompt }, index) => {
    const key = prompt.length < SHORTEST_SHARED_PROMPT ? index : prompt.join();
    if (!groups.get(key)?.push(index)) groups.set(key, [index]);
  });
  return [...groups.values()];
}

/** Fills packs of up to `budget` slots. A sequence larger than that gets a pack to itself. */
export function pack(demands: readonly Demand[], budget: number): Pack[] {
  const packs: Pack[] = [];
  for (const indices of groupByPrompt(demands)) {
    let family: Family | undefined;
    for (const index of indices) {
      const { prompt, room } = demands[index];
      let current = packs.at(-1);
      if (!current || current.slots + room + (family ? 0 : prompt.length) > budget) {
        packs.push((current = { families: [], slots: 0 }));
        family = undefined;
      }
      if (!family) {
        current.families.push((family = { prompt, seats: [] }));
        current.slots += prompt.length;
      }
      const promptEnd = family.seats[0]?.promptEnd ?? current.slots;
      const start = current.slots;
      current.slots += room;
      family.seats.push({
        index,
        promptStart: promptEnd - prompt.length,
        promptEnd,
        start,
        end: current.slots,
      });
    }
  }
  return packs;
}

/** Builds the `tokens` matrix of a pass, a row at a time. */
export class TokenRows {
  count = 0;
  private readonly data: Uint32Array;

  constructor(capacity: number) {
    this.data = new Uint32Array(capacity * TOKEN_WIDTH);
  }

  /** Adds a family's prompt, and returns the row of its last token. */
  addPrompt({ prompt, seats }: Family): number {
    const { promptStart } = seats[0];
    const whole = { promptStart: 0, promptEnd: 0, start: promptStart, end: seats.at(-1)!.end };
    prompt.forEach((id, offset) => this.addToken(whole, offset, id));
    return this.count - 1;
  }

  /** Adds the token at `offset` after a seat's prompt, and returns its row. */
  addToken(seat: Omit<Seat, 'index'>, offset: number, id: number): number {
    const at = this.count * TOKEN_WIDTH;
    this.data[at + TOKEN.id] = id;
    this.data[at + TOKEN.position] = seat.promptEnd - seat.promptStart + offset;
    this.data[at + TOKEN.slot] = seat.start + offset;
    this.data[at + TOKEN.ownStart] = seat.start;
    this.data[at + TOKEN.sharedStart] = seat.promptStart;
    this.data[at + TOKEN.sharedEnd] = seat.promptEnd;
    this.data[at + TOKEN.readersEnd] = seat.end;
    return this.count++;
  }

  slice(first = 0, count = this.count): Uint32Array {
    return this.data.subarray(first * TOKEN_WIDTH, Math.min(first + count, this.count) * TOKEN_WIDTH);
  }
}

export function tokenColumn(tokens: Uint32Array, column: number): number[] {
  return Array.from({ length: tokens.length / TOKEN_WIDTH }, (_, row) => tokens[row * TOKEN_WIDTH + column]);
}

/** The (to, from) pairs for `scatterRows` that send row i to `destinations[i]`. */
export function scatterPairs(destinations: readonly number[]): Uint32Array {
  const pairs = destinations.map((to, from) => [to, from]);
  return Uint32Array.from(pairs.sort((a, b) => a[0] - b[0]).flat());
}
