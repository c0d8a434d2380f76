import type { Engine } from '../engine/engine';
import type { Sampling } from '../engine/sampler';
import type { Weights } from '../engine/weights';
import type { Model } from '../models/model';
import type { RandomKey } from '../trace/random';
import type { Group, Task, Trajectory, Turn } from '../trace/records';
import { messageOf, naming, Refusal } from '../trace/refusal';
import { range } from '../trace/statistics';
import type { World } from '../worlds/world';
import { Scheduler, type Player } from './scheduler';
import type { Prompt, Workflow } from './workflow';

/** A workflow in a world, and the model that plays it. */
export interface Agent {
  engine: Engine;
  model: Model;
  /** Plays the trained roles. */
  policy: Weights;
  workflow: Workflow;
  world: World;
  temperature: number;
  /** For one reply. */
  maxTokens: number;
  maxTurns: number;
}

/** The distribution that the policy samples from. The trainer must score with the same one. */
export function policySampling({ model, temperature }: Agent): Sampling {
  return { temperature, support: model.support, stopIds: model.stopIds };
}

type Render = (prompt: Prompt) => { text: string; ids: number[] };

/** Rollouts of one group often reach the same prompt, and tokenizing holds up every thread, so each is done once. */
function renderer({ tokenizer, isPocket }: Model): Render {
  const rendered = new Map<string, ReturnType<Render>>();
  return ({ terse, instructed }) => {
    const content = isPocket ? terse : instructed;
    if (!rendered.has(content)) {
      const prompt = isPocket
        ? { text: content, ids: tokenizer.encode(content) }
        : tokenizer.chatPrompt([{ role: 'user', content }]);
      rendered.set(content, prompt);
    }
    return rendered.get(content)!;
  };
}

/** Runs every task `groupSize` times, all at once. Each reply's randomness is keyed by (key, task, rollout, path). */
export async function rollOut(
  agent: Agent,
  tasks: Task[],
  groupSize: number,
  key: RandomKey,
): Promise<Group[]> {
  const { engine, model, workflow, world, maxTokens, maxTurns } = agent;
  const render = renderer(model);
  const scheduler = new Scheduler(engine, tasks.length * groupSize);
  const policy: Player = { weights: agent.policy, sampling: policySampling(agent) };
  const frozen: Player = { weights: engine.base, sampling: { ...policy.sampling, temperature: 0 } };

  async function play(task: Task, taskIndex: number, rollout: number): Promise<Trajectory> {
    const trajectory: Trajectory = { sessions: [], memory: [], answer: '', reward: null };

    async function ask(role: string, path: string, prompt: Prompt): Promise<Turn> {
      const trained = workflow.trainedRoles.includes(role);
      const { text, ids } = render(prompt);
      const request = { prompt: ids, maxTokens, key: [...key, taskIndex, rollout, path] };
      const reply = await scheduler.sample(
        taskIndex * groupSize + rollout,
        trained ? policy : frozen,
        request,
      );
      const { logprobs, entropies, stopReason } = reply;
      const turn: Turn = {
        prompt: text,
        text: model.tokenizer.decode(stopReason === 'stop' ? reply.ids.slice(0, -1) : reply.ids),
        stopReason,
        tokens: { start: ids.length, logprobs, entropies },
      };
      trajectory.sessions.push({
        path,
        role,
        type: 'normal',
        trained,
        ids: [...ids, ...reply.ids],
        turns: [turn],
      });
      return turn;
    }

    try {
      const { memory } = trajectory;
      const { question } = task;
      trajectory.answer = await workflow.run({ question, tools: world.tools(task), maxTurns, memory, ask });
      trajectory.reward = world.reward(task, trajectory.answer);
    } catch (error) {
      if (error instanceof Refusal) scheduler.failure ??= { error };
      trajectory.failure = messageOf(error);
    } finally {
      scheduler.leave();
    }
    return trajectory;
  }

  return naming(`while ${model.path} was replying to a prompt`, async () => {
    const groups = await Promise.all(
      tasks.map(async (task, index) => ({
        task,
        rollouts: await Promise.all(range(groupSize).map((rollout) => play(task, index, rollout))),
      })),
    );
    if (scheduler.failure) throw scheduler.failure.error;
    return groups;
  });
}
