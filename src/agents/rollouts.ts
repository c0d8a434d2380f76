import type { Engine } from '../engine/engine';
import type { Sampling } from '../engine/sampler';
import type { Weights } from '../engine/weights';
import type { Model } from '../models/model';
import type { RandomKey } from '../trace/random';
import type { Group, Task, Trajectory } from '../trace/records';
import { messageOf, naming, Refusal } from '../trace/refusal';
import { range } from '../trace/statistics';
import type { World } from '../worlds/world';
import { play, type Cast } from './play';
import { scriptedReply, scriptedResult, type Script } from './replay';
import { Scheduler, type Player } from './scheduler';
import { Voice } from './voice';
import type { Limits, Workflow } from './workflow';

/** A workflow in a world, and the model that plays it. */
export interface Agent extends Limits {
  engine: Engine;
  model: Model;
  /** Plays the trained roles. */
  policy: Weights;
  workflow: Workflow;
  world: World;
  temperature: number;
}

/** One rollout to run. Each reply's randomness is keyed by `key` and the reply's place. */
export interface Take {
  task: Task;
  key: RandomKey;
  script?: Script;
}

/** The distribution that the policy samples from. The trainer must score with the same one. */
export function policySampling({ model, temperature }: Agent): Sampling {
  return { temperature, support: model.support, stopIds: model.stopIds };
}

/** Runs the takes all at once, so that their replies are sampled in batches. */
export function playTakes(agent: Agent, takes: Take[]): Promise<Trajectory[]> {
  const { engine, model, workflow, world, maxTurns, subagentTurns, maxTokens, contextTokens, summaryTokens } =
    agent;
  const limits = { maxTurns, subagentTurns, maxTokens, contextTokens, summaryTokens };
  const voice = new Voice(model);
  const scheduler = new Scheduler(engine, takes.length);
  const policy: Player = { weights: agent.policy, sampling: policySampling(agent) };
  const frozen: Player = { weights: engine.base, sampling: { ...policy.sampling, temperature: 0 } };

  const castOf = ({ key, script }: Take, order: number): Cast => ({
    async reply({ path, parent, trained, ids, turns: { length: turn } }, maxTokens) {
      const scripted = script && scriptedReply(script, { path, turn }, voice);
      if (scripted) return scripted;
      // A first prompt that does not fit is the run's fault. A context that the model has added to is the rollout's.
      if ((turn > 0 || parent !== undefined) && ids.length >= model.config.contextLength)
        throw new Error(`${path} outgrew the model's context of ${model.config.contextLength} tokens`);
      const request = { prompt: ids, maxTokens, key: turn ? [...key, path, turn] : [...key, path] };
      return scheduler.sample(order, trained ? policy : frozen, request);
    },
    together: (jobs) => scheduler.together(jobs),
    resultFor: ({ path }, turn) => script && scriptedResult(script, { path, turn }),
    drops: (path) => script?.edit?.kind === 'drop' && script.edit.path === path,
  });

  async function playTake(take: Take, order: number): Promise<Trajectory> {
    const { task } = take;
    const trajectory: Trajectory = { sessions: [], memory: [], answer: '', reward: null };
    try {
      const scene = { workflow, voice, limits, question: task.question, tools: world.tools(task) };
      await play(scene, castOf(take, order), trajectory);
      trajectory.reward = world.reward(task, trajectory.answer);
    } catch (error) {
      if (error instanceof Refusal) scheduler.failure ??= { error };
      trajectory.failure = messageOf(error);
      trajectory.sessions = trajectory.sessions.filter(({ turns }) => turns.length > 0);
    } finally {
      scheduler.leave();
    }
    return trajectory;
  }

  return naming(`while ${model.path} was replying to a prompt`, async () => {
    const trajectories = await Promise.all(takes.map(playTake));
    if (scheduler.failure) throw scheduler.failure.error;
    return trajectories;
  });
}

/** Runs every task `groupSize` times. */
export async function rollOut(
  agent: Agent,
  tasks: Task[],
  groupSize: number,
  key: RandomKey,
): Promise<Group[]> {
  const takes = tasks.flatMap((task, index) =>
    range(groupSize).map((rollout) => ({ task, key: [...key, index, rollout] })),
  );
  const rollouts = await playTakes(agent, takes);
  return tasks.map((task, index) => ({
    task,
    key: [...key, index],
    rollouts: rollouts.slice(index * groupSize, (index + 1) * groupSize),
  }));
}
