/** Each role's rewards → advantages → loss → gradient, on a model small enough to work by hand. */
import { expect, test } from 'vitest';
import { assignCredit } from '../../../src/credit/assignment';
import { broadcast } from '../../../src/credit/broadcast';
import { overRollout, policyLoss } from '../../../src/learning/objective';
import { creditByRole, teamBatch } from '../../../src/methods/teamOpd/credit';
import { withTeamRewards } from '../../../src/methods/teamOpd/rewards';
import { library } from '../../../src/methods/teamOpd/world';
import type { Teaching } from '../../../src/run/method';
import { sampledPositions, type Session, type Trajectory } from '../../../src/trace/records';
import { range } from '../../../src/trace/statistics';
import { exactMatch } from '../../../src/worlds/world';
import { onBackends } from '../../support/backends';
import { expectClose, gradientsOf } from '../../support/fixtures';
import { fourTokenEngine, P } from '../../support/fourTokens';

const world = library(1);
const task = { id: '', question: '', answer: 'Ada' };
const searched = { command: '', tool: 'search', arguments: [], result: '', failed: false };

/** A turn writes one token. Between turns come two retrieved tokens, both of id 3, which nobody ever writes. */
function session(path: string, replies: number[], { text = '', parentTurn = 0 } = {}): Session {
  return {
    path,
    role: path.split(' ')[0],
    type: 'normal',
    parentTurn,
    trained: true,
    ids: replies.flatMap((id, turn) => (turn ? [3, 3, id] : [0, id])),
    turns: replies.map((id, turn) => ({
      prompt: '',
      text,
      stopReason: 'stop',
      tokens: { start: 1 + 3 * turn, logprobs: [Math.log(P[id])], entropies: [] },
      ...(turn < replies.length - 1 && { toolCall: searched }),
    })),
  };
}

const candidate = (number: number, id: number, text: string) => session(`answerer ${number}`, [id], { text });

function rollout(answer: string, ...sessions: Session[]): Trajectory {
  return { sessions, memory: [], answer, reward: exactMatch(task, answer) };
}

const rollouts = [
  rollout(
    'Ben',
    session('leader', [0]),
    session('searcher', [0, 2]),
    candidate(1, 2, 'Ben'),
    candidate(2, 1, 'Ada'),
  ),
  rollout(
    'Ben',
    session('leader', [1]),
    session('searcher', [1]),
    candidate(1, 2, 'Ben'),
    candidate(2, 2, 'Cy'),
  ),
];
// The teacher gives every token 1/4.
const scores = new Map(
  rollouts
    .flatMap(({ sessions }) => sessions)
    .map((each) => [each, sampledPositions(each).map(() => Math.log(1 / 4))]),
);
const TEACHING: Teaching = { signal: 'teacher', scale: 0.01, weight: 100, roles: ['searcher'] };

function credited(teaching?: Teaching) {
  const group = withTeamRewards(world, { task, key: [], rollouts });
  return creditByRole(assignCredit(group, broadcast), world, teaching && { ...teaching, scores });
}

const advantagesOf = (path: string, teaching?: Teaching) =>
  credited(teaching).reports.map((byPath) => byPath[path].credit!.advantage);
const rewardOf = (...sessions: Session[]) =>
  withTeamRewards(world, { task, key: [], rollouts: [rollout('Ada', ...sessions, candidate(1, 0, 'Ada'))] })
    .rollouts[0].reward!.value;

test('the leader is rewarded if any candidate is right, though the elected one is not', () => {
  const [first, second] = credited(TEACHING).rollouts.map(({ reward }) => reward);
  expect(first).toEqual({
    value: 0.9 + 0.1 / 6,
    success: false,
    parts: { 'any right': 0.9, waves: 0.1 / 6 },
  });
  expect(second!.value).toBe(0);
});

test('the bonus counts waves in which someone searched, up to 6, and in a cascade searches, up to 2', () => {
  const waves = (turns: number[]) =>
    rewardOf(
      session('leader', [0]),
      ...turns.map((parentTurn, at) => session(`searcher ${at}`, [0, 0], { parentTurn })),
    );
  expectClose(
    [waves([0, 0, 0]), waves([0, 0, 2]), waves(range(8))],
    [0.9 + 0.1 / 6, 0.9 + 0.2 / 6, 1],
    1e-12,
  );
  const searches = range(4).map((count) => rewardOf(session('searcher', Array(count + 1).fill(0))));
  expectClose(searches, [0.9, 0.95, 1, 1], 1e-12);
});

test('each role has its own advantage', () => {
  expectClose(advantagesOf('leader', TEACHING), [1, -1], 1e-5);
  // Candidates are compared within their rollout, so two wrong ones get nothing.
  expectClose(advantagesOf('answerer 1', TEACHING), [-1, 0], 1e-5);
  expectClose(advantagesOf('answerer 2', TEACHING), [1, 0], 1e-5);
  const tokens = credited(TEACHING).reports.flatMap(({ searcher }) => searcher.credit!.tokens!);
  expectClose(tokens, [-0.01 * Math.LN2, 0.01 * Math.LN2, 0], 1e-12);
});

test('under an ablation a searcher has the outcome or nothing, and no pull towards the teacher', () => {
  const [outcome, none] = (['outcome', 'none'] as const).map((signal) => ({
    ...TEACHING,
    signal,
    roles: [],
  }));
  expectClose(advantagesOf('searcher', outcome), [1, -1], 1e-5);
  const { examples } = teamBatch([credited(outcome)], scores, overRollout, outcome);
  expect(examples[1]).toMatchObject({ referenceLogprobs: undefined, tokenWeight: 1 / 4 });
  expect(advantagesOf('searcher', none)).toEqual([0, 0]);
  expect(teamBatch([credited(none)], scores, overRollout, none).sequences).toHaveLength(6);
});

test('in stage one a searcher has the outcome, and a KL', () => {
  expectClose(advantagesOf('searcher'), [1, -1], 1e-5);
  expect(teamBatch([credited()], scores, overRollout).examples[1].referenceLogprobs).toHaveLength(2);
});

onBackends((backend) => {
  test('the gradient is that worked by hand, and retrieved text has none', async () => {
    const { sequences, examples } = teamBatch([credited(TEACHING)], scores, overRollout, TEACHING);
    // A token's weight is its role's / (2 rollouts × that role's tokens in the rollout).
    expect(examples.map(({ tokenWeight }) => tokenWeight)).toEqual([
      1 / 2,
      25,
      1 / 4,
      1 / 4,
      1 / 2,
      50,
      1 / 4,
      1 / 4,
    ]);

    const engine = await fourTokenEngine(backend());
    const weights = engine.fullCopy();
    await engine.forwardBackward(
      weights,
      sequences,
      policyLoss(examples, { clipLow: 0.2, clipHigh: 0.2, klWeight: 0.1 }),
    );

    // dLoss / dlog π = weight·(−A + 0.1·(1 − π_teacher / π)), with no KL term for a searcher:
    //               leader    searcher    candidates          sum
    //   id 0        −0.475    +0.173287                    −0.301713
    //   id 1        +0.5       0          −0.25            +0.25
    //   id 2                  −0.173287   +0.225 − 0.05    +0.001713
    //   id 3, which was only retrieved                      0           in all: −0.05
    // A logit's gradient is its own sum less p × the total, and a head row's is that times h = (1, 1).
    const logits = [-0.276713, 0.2625, 0.007963, 0.00625];
    const gradient = (await gradientsOf(backend(), weights)).get('lm_head.weight')!.data;
    expectClose(
      gradient,
      logits.flatMap((each) => [each, each]),
      3e-6,
    );
  });
});
