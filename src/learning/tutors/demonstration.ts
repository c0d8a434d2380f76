/** A tutor plays the real workflow with the real tools, and its replies become what the model is to imitate. */
import type { Sequence } from '../../engine/scorer';
import type { Agent } from '../../rollout/agent';
import { emptyTrajectory, play, type Replies } from '../../rollout/play';
import { sceneOf } from '../../rollout/rollouts';
import { Voice } from '../../rollout/voice';
import type { Prompt, Rollout, Setting } from '../../rollout/workflow';
import type { Session, Task, Trajectory } from '../../trace/records';
import { range } from '../../trace/statistics';

export interface Cue {
  session: Session;
  prompt: Prompt;
  /** The rollout so far. */
  trajectory: Trajectory;
  setting: Setting & Pick<Rollout, 'maxTurns' | 'subagentTurns' | 'summaryTokens'>;
}

export interface Move {
  /** What the rollout goes on from. */
  text: string;
  /** What is imitated, where that is not `text`. Null for a move that is made only so that its sequel can be shown. */
  taught?: string | null;
}

export type Tutor = (cue: Cue) => Move | Promise<Move>;

export interface Demonstration {
  trajectory: Trajectory;
  /** One for each reply that is imitated. The trainer shares their common openings. */
  examples: Sequence[];
}

/** A tutor throws this when it has nothing more to say. What it has shown so far stands. */
export class OutOfMoves extends Error {}

export async function demonstration(
  agent: Omit<Agent, 'engine' | 'policy'>,
  task: Task,
  tutor: Tutor,
): Promise<Demonstration> {
  const { model, served } = agent;
  const voice = Voice.of(model, agent);
  const scene = { ...sceneOf(agent, voice, task), servedRoles: undefined };
  const [trajectory, examples] = [emptyTrajectory(), [] as Sequence[]];
  const replies: Replies = {
    async reply(session, { maxTokens }, prompt) {
      const context = session.ids;
      if (context.length + maxTokens > model.config.contextLength) throw new OutOfMoves();
      const { text, taught = text } = await tutor({
        session,
        prompt,
        trajectory,
        setting: { ...scene, ...scene.limits },
      });
      const lesson =
        taught === null || served?.roles.includes(session.role) ? [] : voice.stoppedReply(taught);
      // A reply that the model would not be allowed to finish is not one to learn.
      if (lesson.length > 0 && lesson.length <= maxTokens)
        examples.push({
          ids: [...context, ...lesson],
          targets: range(lesson.length).map((at) => context.length + at),
        });
      const ids = voice.stoppedReply(text);
      return { ids: ids.slice(0, maxTokens), stopReason: ids.length > maxTokens ? 'length' : 'stop' };
    },
    together: (jobs) => Promise.all(jobs.map((job) => job())),
  };
  await play(scene, replies, trajectory).catch((error: unknown) => {
    if (!(error instanceof OutOfMoves)) throw error;
  });
  return { trajectory, examples };
}
