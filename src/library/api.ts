/** The library's own words. The package's declarations are this file and `src/index.ts`, so it imports no others. */

/** An editor offers the names in such a union, and any other text is checked when it is used. */
type Or<Names> = Names | (string & {});

/** A recipe, or the path of a run file or of a JSON file of settings. */
export type Target = Or<
  | 'grpo'
  | 'tool-choice'
  | 'flow-grpo'
  | 'mosaic-compact'
  | 'mosaic-fork'
  | 'team-opd'
  | 'multi2-craft'
  | 'combee-ace'
  | 'combee-gepa'
>;

export type EstimatorName = Or<
  'broadcast' | 'mosaic' | 'dr-grpo' | 'rloo' | 'gigpo' | 'hgpo' | 'g2po' | 'turn-gae' | 'probe' | 'measured'
>;

/** By the keys that `tessera train --help` lists, such as `rollout.groupSize`. Each is checked when it is given. */
export type Settings = Record<string, string | number | boolean>;

/** Each means what the command's flag of that name does. */
export interface EvaluateOptions {
  seed?: number;
  settings?: Settings;
  /** A folder or a name on the Hub. By default, the recipe's Pocket. */
  model?: string;
  adapter?: string;
  teacher?: string;
  teacherRoles?: string[];
  tasks?: string;
  documents?: string;
  tools?: ('calculator' | 'javascript' | 'python')[];
  /** An MCP server's address, or the command that starts one. Any key is read from `TESSERA_MCP_KEY`. */
  mcp?: string;
  mcpTools?: string[];
  mcpEnv?: string[];
  /** In seconds. */
  mcpTimeout?: number;
  reward?: string;
  heldOut?: string;
  question?: string[];
  answer?: string[];
  options?: string[];
  by?: string;
  countFrom?: 0 | 1;
  lists?: 'any' | 'whole';
  encoding?: string;
  /** False is `--no-answer-check`. */
  answerCheck?: boolean;
  demonstrations?: string;
  /** The path of a module. */
  plugin?: string;
  /** In seconds. */
  pluginTimeout?: number;
  acceptChangedPlugin?: boolean;
  /** The address of an OpenEnv server, how many episodes it holds at once, and the most actions in one. */
  env?: string;
  envSessions?: number;
  envSteps?: number;
  backend?: 'auto' | 'webgpu' | 'wasm';
  /** The address of an OpenAI-compatible server. Any key is read from `TESSERA_SERVER_KEY`. */
  server?: string;
  serverModel?: string;
  serverRoles?: string[];
  serverConcurrency?: number;
  /** In seconds. */
  serverTimeout?: number;
  serverRetries?: number;
  serverTokens?: number;
  /** Extra fields for each request. */
  serverBody?: Record<string, unknown>;
  /** The address of a server of the Tinker API that holds `model`. Any key is read from `TINKER_API_KEY`. */
  engine?: string;
  engineRequests?: number;
  /** In seconds. */
  engineWait?: number;
  tokenizer?: string;
}

export interface TrainOptions extends EvaluateOptions {
  /** The step to stop at, also after `resume`. */
  steps?: number;
  /** The run is saved there as it goes, at its end, and when the loop over it is left. */
  out?: string;
  /** A run file to go on from. Without `out`, the run is saved back to it. */
  resume?: string;
}

/** Each means what the flag of that name does for `ask`. */
export type AgentOptions = Pick<
  EvaluateOptions,
  | 'settings'
  | 'model'
  | 'plugin'
  | 'pluginTimeout'
  | 'acceptChangedPlugin'
  | 'backend'
  | 'mcp'
  | 'mcpTools'
  | 'mcpEnv'
  | 'mcpTimeout'
>;

/** One call of the model. */
export interface TraceTurn {
  /** Such as `2/planner`. Turns of one session share a context. */
  session: string;
  role: string;
  /** What was added to that context before the reply. */
  prompt: string;
  thought?: string;
  reply: string;
  toolCall?: { command: string; tool?: string; arguments: string[]; result: string; failed: boolean };
}

export interface AnswerEvent {
  event: 'answer';
  question: string;
  answer: string;
  /** Both are null unless the right answer is known. */
  success: boolean | null;
  reward: number | null;
  /** Why there is no answer, or no score. */
  failure?: string;
  trace: TraceTurn[];
}

/** A saved run's agent, which stays loaded until it is closed. */
export interface LoadedAgent {
  /** Questions that are asked at once take turns. */
  ask(question: string): Promise<AnswerEvent>;
  close(): Promise<void>;
}

/** The fields that every recipe has. The object also holds the rest of the command's `eval` line. */
export interface EvalEvent {
  event: 'eval';
  step: number;
  /** The share of held-out tasks solved. */
  success: number;
  /** The mean number a trajectory. */
  sessions: number;
  /** How many were scored, and how many could not be. */
  tasks: number;
  unscored: number;
  /** In an environment of your own: the mean reward of an episode, in all and for each set of tasks. */
  episodes?: { reward: number; sets: { set: string; reward: number }[] };
}

/** The fields that every recipe has. The object also holds the rest of the command's `step` line. */
export interface StepEvent {
  event: 'step';
  step: number;
  stage: string;
  /** Of the training batch's scored rollouts. Null when it had none. */
  success: number | null;
  sessions: number;
  /** The share of groups in which some advantage is not 0. */
  signal: number;
  kl: number;
  /** With `teacher`, outside team-opd: the taught roles' KL to it, in nats a token. */
  divergence?: number;
  entropy: number;
  toolErrors: number;
  unscored: number;
  tokens: number;
  /** Null when the step had no signal, or was skipped. */
  loss: number | null;
  gradientNorm: number | null;
  skipped: boolean;
  /** On a remote engine: how far its trainer's log-probability of a token was from its sampler's. */
  samplerGap?: { mean: number; largest: number };
}

/** The rollouts of one task. */
export interface Group {
  rollouts: {
    /** Null for a rollout that could not be scored. */
    reward: number | null;
    sessions: {
      type: 'normal' | 'compaction' | 'subagent';
      /** For `mosaic` and `probe`. The session that answers has none. */
      gain?: number;
      /** For `probe`, with each gain: the mean log-probability of the right answer's tokens at the session's start. */
      phi?: number;
      /** For `gigpo`, `hgpo` and `g2po`: any JSON value, equal where two sessions start alike. */
      state?: unknown;
      /** For `measured`. */
      effect?: number;
      /** For `turn-gae`: the reward that your critic expected at its start. */
      value?: number;
    }[];
  }[];
}
