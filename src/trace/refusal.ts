/** Bad input, or a stated limit passed. The message names the cause and is shown with no stack trace. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

/** A limit that the user set has been reached. Nothing is wrong, so it has no place to name. */
export class PlannedStop extends Refusal {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs `action`, and puts `place` (a file, a line, a setting) before the message of any refusal. */
export async function naming<T>(place: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof PlannedStop) throw error;
    throw error instanceof Refusal ? new Refusal(`${place}: ${error.message}`) : error;
  }
}
