/** One update of each kind: cloning, offline RL and online RL. Each changes one adapter, and never the backbone. */
import type { StepOptions } from '../../engine/adamw';
import type { Optimiser, WeightSet } from '../../engine/verbs';
import type { Weights } from '../../engine/weights';
import { k3 } from '../../learning/objective';
import type { UpdateMetrics } from '../../learning/report';
import { onDevice, policySampling, type Agent } from '../../rollout/agent';
import { Voice } from '../../rollout/voice';
import { Random, type RandomKey } from '../../trace/random';
import { mean, range } from '../../trace/statistics';
import type { Critic, CriticOptions, Sighting, Values } from './critic';
import { idsOf, sequenceOfAction, type Action, type Experience } from './experience';
import { anchored, divergence, imitation, lossOf, weightFor, type LossTerm } from './objective';

/** One adapter, and what trains it. */
export interface Actor {
  agent: Agent;
  weights: WeightSet;
  optimiser: Optimiser;
  stepOptions: StepOptions;
}

export interface Reinforcement {
  critic: Critic;
  criticOptions: CriticOptions;
  /** Steps of the critic for each of the policy. */
  criticUpdates: number;
  /** β offline, and 1 / α online. */
  sharpness: number;
  /** λ, offline. */
  anchor?: number;
  /** Online: η, and the policy as the offline stage left it. */
  reference?: { eta: number; weights: WeightSet };
}

/** Means over the batch of a step's last update. */
export interface CriticMetrics extends Values {
  qLoss: number;
  vLoss: number;
  /** Of min(exp(β·A), 20). */
  weight: number;
}

const CRITIC_BATCH = 32;

async function descend(
  { agent, weights, optimiser, stepOptions }: Actor,
  actions: Action[],
  terms: LossTerm[],
  batch: number,
): Promise<UpdateMetrics> {
  const sequences = actions.map(sequenceOfAction);
  const loss = await agent.engine.forwardBackward(
    weights,
    sequences,
    lossOf(terms, batch),
    policySampling(agent),
  );
  const { gradientNorm, skipped } = await optimiser.step(loss, stepOptions);
  return skipped ? { loss: null, gradientNorm: null, skipped } : { loss, gradientNorm, skipped };
}

export function cloneActions(actor: Actor, actions: Action[]): Promise<UpdateMetrics> {
  return descend(
    actor,
    actions,
    actions.map(() => imitation(1)),
    actions.length,
  );
}

/** V's state is read from the prompt alone, so it cannot depend on the action. */
export async function sightingsOf(
  { agent, weights }: Pick<Actor, 'agent' | 'weights'>,
  experiences: Experience[],
): Promise<Sighting[]> {
  const texts = experiences.flatMap((each) => [each.prompt, idsOf(each), each.next ?? each.prompt]);
  const states = await onDevice(agent).engine.hiddenStates(weights as Weights, texts);
  return experiences.map(({ reward, next }, index) => {
    const [before, after, following] = states.slice(3 * index, 3 * index + 3);
    return { before, after, reward, next: next && following };
  });
}

/** What the policy would do now in each of these places. */
async function drawActions(
  { agent, weights }: Actor,
  places: Action[],
  key: RandomKey,
): Promise<(Action & { logprobs: number[] })[]> {
  const maxTokens = Voice.of(agent.model, agent).room(agent.maxTokens);
  const requests = places.map(({ prompt }, index) => ({ prompt, maxTokens, key: [...key, 'draw', index] }));
  const drawn = await agent.engine.sample(weights, requests, policySampling(agent));
  return drawn.map(({ ids, logprobs }, index) => ({ prompt: places[index].prompt, reply: ids, logprobs }));
}

/** The critic learns from the batch, and then the policy from the critic. `kl` is to the offline policy, if there is one. */
export async function reinforce(
  actor: Actor,
  { critic, criticOptions, criticUpdates, sharpness, anchor, reference }: Reinforcement,
  batch: Experience[],
  key: RandomKey,
): Promise<UpdateMetrics & { critic: CriticMetrics; kl: number }> {
  const { agent, weights } = actor;
  const { engine } = onDevice(agent);

  // Read the hidden states, and draw a′ for whichever term needs it.
  const { sightings, drawn, afterDrawn } = await engine.remembering(async () => {
    const sightings = await sightingsOf(actor, batch);
    const drawn = anchor || reference ? await drawActions(actor, batch, key) : [];
    return {
      sightings,
      drawn,
      afterDrawn: anchor ? await engine.hiddenStates(weights as Weights, drawn.map(idsOf)) : [],
    };
  });
  const offline =
    reference &&
    (await agent.engine.score(reference.weights, drawn.map(sequenceOfAction), policySampling(agent)));

  // Train the critic.
  const random = new Random([...key, 'critic']);
  const losses = range(criticUpdates).map(() =>
    critic.update(random.shuffled(sightings).slice(0, CRITIC_BATCH), criticOptions),
  );

  // Imitate each action by its advantage.
  const values = sightings.map((sighting) => critic.values(sighting));
  const imitated = values.map(({ q, v }) => weightFor(q - v, sharpness));
  const [actions, terms]: [Action[], LossTerm[]] = [[...batch], imitated.map(imitation)];

  // Offline, move a′ by its own advantage. Online, hold it to the offline policy.
  drawn.forEach((action, index) => {
    if (anchor) {
      const { q, v } = critic.values({ before: sightings[index].before, after: afterDrawn[index] });
      terms.push(anchored(anchor, q - v));
    } else if (reference!.eta > 0) terms.push(divergence(reference!.eta, offline![index]));
    else return;
    actions.push(action);
  });

  return {
    ...(await descend(actor, actions, terms, batch.length)),
    critic: {
      q: mean(values.map(({ q }) => q)),
      v: mean(values.map(({ v }) => v)),
      qLoss: mean(losses.map(({ q }) => q)),
      vLoss: mean(losses.map(({ v }) => v)),
      weight: mean(imitated),
    },
    kl: mean(
      (offline ?? []).flatMap((own, index) =>
        own.map((each, token) => k3(drawn[index].logprobs[token], each).value),
      ),
    ),
  };
}
