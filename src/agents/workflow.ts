import type { MemoryEntry, Turn } from '../trace/records';
import type { Tool } from '../worlds/tools';

/** One prompt in its two forms. */
export interface Prompt {
  /** For Pocket, which knows these words and no others. */
  terse: string;
  /** For a pretrained model, as the user's message in its chat template. */
  instructed: string;
}

/** All that a workflow can see and do. It is given the question and never the answer. */
export interface Rollout {
  question: string;
  tools: readonly Tool[];
  maxTurns: number;
  /** Empty at the start, and kept in the trace. */
  memory: MemoryEntry[];
  /** Opens a session at `path`, in which `role` replies to the prompt. */
  ask(role: string, path: string, prompt: Prompt): Promise<Turn>;
}

/** Who is asked what, in which session. Training and evaluation run this same function. */
export interface Workflow {
  roles: string[];
  /** The other roles run greedily on the frozen base. */
  trainedRoles: string[];
  /** Returns the final answer. */
  run(rollout: Rollout): Promise<string>;
}
