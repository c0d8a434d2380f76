import { useState } from 'react';
import { messageOf } from '../trace/refusal';

export interface Action {
  /** What is under way, in words. */
  busy?: string;
  failure?: string;
  attempt(busy: string, work: () => Promise<unknown>): Promise<void>;
}

/** For a button whose work takes time and may be refused. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, 'busy' | 'failure'>>({});
  async function attempt(busy: string, work: () => Promise<unknown>): Promise<void> {
    setState({ busy });
    const failure = await work().then(() => undefined, messageOf);
    setState((now) => (now.busy === busy ? { failure } : now));
  }
  return { ...state, attempt };
}
