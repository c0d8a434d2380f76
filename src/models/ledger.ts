/** What a run has asked of its models, what went wrong, and how much more it may ask of a server. */
import { PlannedStop } from '../trace/refusal';

export interface Spending {
  /** Replies, from any model. */
  calls: number;
  /** Of prompts and replies. */
  tokens: number;
  /** Those of `tokens` that a server charged for. */
  serverTokens: number;
  /** By cause, such as "429" or "cut off": calls that were made again, and calls that were given up. */
  retried: Record<string, number>;
  skipped: Record<string, number>;
}

export const nothingSpent = (): Spending => ({
  calls: 0,
  tokens: 0,
  serverTokens: 0,
  retried: {},
  skipped: {},
});

/** For a model whose tokenizer we do not have. */
export const estimatedTokens = (text: string): number => Math.ceil(text.length / 4);

export function spentBetween(before: Spending, after: Spending): Spending {
  const grown = (fate: 'retried' | 'skipped'): Record<string, number> =>
    Object.fromEntries(
      Object.entries(after[fate])
        .map(([cause, count]) => [cause, count - (before[fate][cause] ?? 0)])
        .filter(([, count]) => count),
    );
  return {
    calls: after.calls - before.calls,
    tokens: after.tokens - before.tokens,
    serverTokens: after.serverTokens - before.serverTokens,
    retried: grown('retried'),
    skipped: grown('skipped'),
  };
}

/** "429 × 2, cut off × 1" */
export function causesInWords(counts: Record<string, number>): string {
  return Object.entries(counts)
    .map(([cause, count]) => `${cause} × ${count}`)
    .join(', ');
}

export class Ledger {
  spent = nothingSpent();
  /** In a server's tokens. At 0 there is none. */
  budget = 0;

  charge(tokens: number, isServed: boolean): void {
    this.spent.calls++;
    this.spent.tokens += tokens;
    if (isServed) this.spent.serverTokens += tokens;
  }

  count(fate: 'retried' | 'skipped', cause: string): void {
    this.spent[fate][cause] = (this.spent[fate][cause] ?? 0) + 1;
  }

  /** Before each request. Those under way still finish, so the budget can be passed by that many. */
  checkBudget(): void {
    const { serverTokens } = this.spent;
    if (!this.budget || serverTokens < this.budget) return;
    throw new PlannedStop(
      `the server has been paid ${serverTokens} tokens, and the budget is ${this.budget}. To go on, raise combee.tokenBudget.`,
    );
  }
}
