/**
 * What a plug-in's module exports as its default. These types are the whole API, and `tessera/plugin` names this file,
 * so it imports nothing. docs/guides/plugins.md has an example of each part.
 */
export interface Plugin<State = unknown> {
  /** Offered beside any others. */
  tools?: Tool[];
  reward?: Reward<State>;
  /** In place of a file of tasks. */
  world?: World<Task, State>;
  /** In place of tasks, tools and a reward: a world that is played step by step. */
  environment?: Simulator;
  /** In place of the recipe's. */
  workflow?: Workflow;
  /** In place of `credit.estimator`. A module may instead export it as its default, and `needs` by name. */
  estimator?: Estimator;
  /** What the estimator reads that takes work to find. It is shown nothing that it did not ask for. */
  needs?: Need[];
}

export interface Task {
  question: string;
  /** Any of them is right. No prompt is given them. */
  answers: string[];
}

export interface Tool {
  /** One word. The model calls it with `name: input`. */
  name: string;
  description: string;
  /** An object is shown to the model as JSON. What it throws is shown too, and costs that call. */
  run(input: string): string | object | Promise<string | object>;
}

/** 1 or more is a success. If it throws, the rollout is unscored. */
export type Reward<State = unknown> = (
  answer: string,
  task: Task,
  episode: Episode<State>,
) => number | boolean | Promise<number | boolean>;

/** What led to an answer. It is empty where an answer is scored alone, as by `tasks --try`. */
export interface Episode<State = unknown> {
  /** Every role's, in the order in which they were opened. */
  sessions: Session[];
  /** Session by session. */
  calls: ToolCall[];
  /** As this rollout's tools left it. */
  state?: State;
}

export interface World<T extends Task = Task, State = unknown> {
  /** It must follow from `random` alone, which draws from 0 up to 1, and be plain data. */
  task(random: () => number): T;
  /** A fresh state for one rollout. Its tools may change it, and the reward then sees it. */
  start?(task: T): State;
  /** Tools that know this task's own facts. */
  tools?(task: T, state: State): Tool[];
}

export interface SimulatedTask {
  /** No other task has it, in either list. No prompt is given it. */
  name: string;
  /** Its kind. An evaluation also scores each kind alone. */
  set?: string;
}

export interface Simulator<T extends SimulatedTask = SimulatedTask> {
  training: T[];
  heldOut: T[];
  /** A fresh episode. The same task and actions should always play out alike. */
  reset(task: T): Game | Promise<Game>;
  /** A good way through a training task. */
  demonstrate?(task: T): ShownAction[] | Promise<ShownAction[]>;
  /** An episode is cut off after this many actions. By default it is 30. */
  mostSteps?: number;
  /** How many episodes may be open at once. By default there is no limit. */
  mostAtOnce?: number;
}

export interface Game {
  /** What the agent is to do. */
  instruction: string;
  observation: string;
  step(action: string): Step | Promise<Step>;
  /** It is called once, however the episode ends. */
  close?(): unknown;
}

/** An episode's reward is the sum of its steps'. 1 or more is a success. */
export interface Step {
  observation: string;
  reward: number;
  done: boolean;
}

export interface ShownAction {
  action: string;
  /** What it is a step towards. By default that is the next action that earns a reward. */
  subGoal?: string;
}

/**
 * The `trained` roles share one policy, and a role with its `own adapter` trains weights that no other role uses.
 * A `frozen` role replies greedily, and can be put on a server.
 */
export type Casting = 'trained' | 'own adapter' | 'frozen';

export interface Workflow {
  roles: Record<string, Casting>;
  /** Whose weights score the probes. By default it is the last of the roles. */
  answeringRole?: string;
  /** How many replies one rollout may ask for. By default it is 64. */
  mostReplies?: number;
  /** By role, the reply that leads to the most work. It is for planning memory alone. */
  busiestReplies?: Record<string, string>;
  /** Returns the final answer. */
  run(stage: Stage): Promise<string>;
  /** Where to measure the gains of a finished rollout's sessions. A session that it leaves out has none. */
  probes?(trajectory: Trajectory, setting: Setting): Probe[];
}

/** What a prompt may be built from, besides the rollout so far. */
export interface Setting {
  question: string;
  tools: ToolSignature[];
  /** What every answer looks like, where that is known. */
  answerKind?: { words: readonly string[]; most: number } | 'phrase';
  /** The setting `rollout.spans`. */
  spans?: boolean;
}

export interface ToolSignature extends Pick<Tool, 'name' | 'description'> {
  parameters: string[];
  /** The values of each parameter that has a fixed list of them. */
  options?: Record<string, readonly string[]>;
  /** Whether it is called as `name: any text`, as every tool of a user's is. Otherwise it is `name word word`. */
  takesText?: boolean;
  /** Whether it takes one or more words, however many parameters it names. */
  takesAnyWords?: boolean;
}

/** The run's settings of these names. A workflow keeps to those that it cares for. */
export interface Limits {
  maxTurns: number;
  subagentTurns: number;
  maxTokens: number;
  contextTokens: number;
  summaryTokens: number;
  candidates: number;
}

/** All that a workflow can see and do, whether it is a plug-in's or built in. It is never given the answer. */
export interface Stage extends Setting, Limits {
  /** One prompt and its reply, as a session. A trained role's gets an advantage. */
  ask(role: string, prompt: Prompt): Promise<string>;
  /** The same under a path of your own, with the whole turn as its result. */
  ask(role: string, path: string, prompt: Prompt, state?: string): Promise<Turn>;
  /** Gives the tool's result or its error, and records it on the reply to the latest `ask`. */
  call(tool: string, input: string): Promise<string>;
  /** Runs a command, and records it on the turn that wrote it. */
  call(turn: Turn, command: string): Promise<ToolCall>;
  /** Records a call that the workflow carried out itself. Returns it as the model is to see it, which a replay may edit. */
  record(turn: Turn, call: ToolCall): ToolCall;
  open(plan: SessionPlan): Conversation;
  /** Like `Promise.all`, for jobs that are each named by the path of a session. One that a replay drops gives undefined. */
  together<T>(jobs: { path: string; run(): Promise<T> }[]): Promise<(T | undefined)[]>;
  /** Empty at the start, and kept in the trace. */
  memory: MemoryEntry[];
  /** In a world that is played step by step. */
  environment?: Environment;
}

export type Prompt = string | FullPrompt;

export interface FullPrompt {
  /** The user's message, in a pretrained model's chat template. */
  instructed: string;
  /** In its place for Pocket, which knows only the wording that it was taught. */
  terse?: string;
  /** What the reply is held to, when decoding is constrained. */
  form?: Form;
  /** In a probe: what a pretrained model writes before the answer. */
  lead?: string;
}

/** Literal text, a sequence, a choice, a quotation from some texts, or free text. A literal should start a word. */
export type Form =
  string | Form[] | { oneOf: Form[] } | { spanOf: string[] } | { upTo: 'line' | 'quote' } | { anyText: true };

export type SessionType = 'normal' | 'compaction' | 'subagent';

export interface SessionPlan {
  role: string;
  /** Unique in the rollout. It keys the session's randomness, and is by default its number and role, as in `2/reader`. */
  path?: string;
  type?: SessionType;
  /** The path of the session that opened this one. Only a normal session may have none. */
  parent?: string;
  /** Which of the parent's turns sent a subagent out, counting from 0. By default it is the latest. */
  parentTurn?: number;
  /** What it starts from. Estimators compare sessions that have the same one. */
  state?: string;
  /** A session whose whole context this one starts with. */
  history?: Session;
}

export interface Conversation {
  session: Session;
  /** Adds the prompt to the context, and then the reply. */
  say(prompt: Prompt, maxTokens?: number): Promise<Turn>;
  /** How many tokens the context would hold with this prompt added. */
  sizeWith(prompt: Prompt): number;
}

/** One context. */
export interface Session extends Readonly<Pick<SessionPlan, 'role' | 'parent' | 'parentTurn' | 'state'>> {
  readonly path: string;
  readonly type: SessionType;
  readonly trained: boolean;
  readonly turns: readonly Turn[];
  /** Set this to say why it ended early, if its rollout goes on without it. */
  failure?: string;
}

export interface Turn {
  readonly prompt: string;
  readonly text: string;
  readonly thought?: string;
  readonly stopReason: 'stop' | 'length';
  readonly toolCall?: ToolCall;
}

export interface ToolCall {
  command: string;
  /** Absent when the command named none. */
  tool?: string;
  arguments: string[];
  /** The tool's reply, or the error of a bad call. */
  result: string;
  failed: boolean;
  /** What a user's environment paid for this action. */
  reward?: number;
}

/** One row of a planner's memory. `writers` are the paths of the sessions that wrote it. */
export interface MemoryEntry {
  subGoal: string;
  tool: string;
  call: ToolCall;
  verdict?: 'stop' | 'continue';
  writers: { planner: string; executor: string; verifier?: string };
}

export interface Environment {
  /** The task in full, and the observation before any action. */
  opening: string;
  start: string;
  /** The call's result is the next observation. */
  act(action: string): ToolCall | Promise<ToolCall>;
  /** Undefined until the episode is over, and then its answer. */
  outcome(): string | undefined;
}

export interface Trajectory {
  sessions: Session[];
  memory: MemoryEntry[];
  answer: string;
}

/** A point at which the agent could be made to answer. */
export interface Context {
  /** The first turns of a session, if the context continues one. */
  after?: { session: Session; turns: number };
  /** The rest of it, which asks for the answer. */
  prompt: Prompt;
}

/** A session's gain is the mean log-probability of the right answer's tokens `after` it, less that `before` it. */
export interface Probe {
  path: string;
  before: Context;
  after: Context;
  /** `after` with the work of its siblings and not its own. `credit.siblings=leave-one-out` uses it in place of `before`. */
  without?: Context;
}

export type Need = 'gain' | 'effect';

/** Another trainer's log has only types and states. */
export interface CreditSession {
  type: SessionType;
  /** What it starts from. It is equal where two start alike. */
  state?: string;
  role?: string;
  /** How many it sampled. */
  tokens?: number;
  /** Whether it ran at the same time as the one before it. */
  isAlongside?: boolean;
  /** With `needs`: what it added to the log-probability of the right answer, if it has a probe. */
  gain?: number;
  /** With the gain: that log-probability at its start. */
  phi?: number;
  /** With `needs`: its measured effect on the chance of success. */
  effect?: number;
}

export interface Rollout {
  reward: number;
  /** Those that train, in order. */
  sessions: CreditSession[];
}

/** From a group's scored rollouts to each one's advantages: one for each of its sessions, or one for them all. */
export type Estimator = (rollouts: Rollout[]) => (number | number[])[];
