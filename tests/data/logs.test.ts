import fc from 'fast-check';
import Papa from 'papaparse';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ESTIMATORS } from '../../src/credit/estimators';
import { writtenEstimator } from '../../src/credit/written';
import { briefOf, groupsMatching, outlineOf, sharedOpening } from '../../src/data/logs/outline';
import { readLog } from '../../src/data/logs/read';
import type { Log } from '../../src/data/logs/rollouts';
import { advantageRows } from '../../src/data/logs/sheet';
import { fileOf } from '../../src/io/folder';
import { filesAt } from '../../src/node/files';
import { Refusal } from '../../src/trace/refusal';
import { mean, range, sum } from '../../src/trace/statistics';
import { expectClose, fixture } from '../support/fixtures';

const logAt = async (name: string) => readLog(name, await filesAt(fixture('rollouts', name), 10));
const lines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const logIn = (text: string | Buffer) => readLog('log', [fileOf('log.jsonl', Buffer.from(text))]);
const logOf = (rows: object[]) => logIn(lines(rows));
const rewardsIn = ({ groups }: Log) => groups.map(({ rollouts }) => rollouts.map(({ reward }) => reward));
const chat = (prompt: string, reply: string, reward: unknown, more = {}) => ({
  messages: [
    { role: 'user', content: prompt },
    { role: 'assistant', content: reply },
  ],
  reward,
  ...more,
});

/** A group as TRL's GRPO logs it. */
function trlGroup(prompt: string, parts: Record<string, number>[], weights: Record<string, number>) {
  const rewards = parts.map((part) => sum(Object.entries(weights).map(([name, by]) => by * part[name])));
  const centred = rewards.map((reward) => reward - mean(rewards));
  const spread = Math.hypot(...centred) / Math.sqrt(parts.length - 1) + 1e-4;
  return parts.map((part, at) => ({
    step: 1,
    prompt,
    completion: 'x',
    ...part,
    advantage: centred[at] / spread,
  }));
}

describe('TRL', () => {
  test.each([
    ['trl', 'the sum of letters, has_digit, which agrees', [0.5, 1.375, 0.5, 1.625]],
    ['trl-chat-weighted', 'letters + 3 × has_digit.', [0.5, 0.375, 0.5, 3.25]],
  ])(
    '%s: broadcast gives the logged advantages, but for the kind of deviation',
    async (name, note, rewards) => {
      const log = await logAt(name);
      expect(log.notes[0]).toContain(note);
      expect(rewardsIn(log)[0]).toEqual(rewards);
      expect(log.groups.map(({ step, prompt }) => `${step} ${prompt}`)).toEqual([
        '1 Où est la gare ?',
        '1 Count to three.',
        '2 Name a colour.',
        '2 =1+1, <b>or</b> not?',
      ]);
      expectClose(
        log.groups.flatMap((group) =>
          ESTIMATORS.broadcast(group).map((row) => row![0].advantage * Math.sqrt(3 / 4)),
        ),
        log.groups.flatMap(({ rollouts }) => rollouts.flatMap(({ logged }) => logged!)),
        // TRL adds 1e-4 to a spread that is here as small as 0.12.
        2e-3,
      );
    },
  );

  const scores = (...values: number[]) => values.map((score) => ({ score }));

  test('a prompt drawn twice in a step is two groups, and a larger group is left whole', async () => {
    const group = (prompt: string, ...values: number[]) => trlGroup(prompt, scores(...values), { score: 1 });
    const log = await logOf([
      ...group('a', 1, 0),
      ...group('b', 1, 1),
      ...group('a', 0, 3),
      ...group('c', 1, 1, 0, 0),
      ...group('d', 2, 0),
    ]);
    expect(rewardsIn(log)).toEqual([
      [1, 0],
      [0, 3],
      [1, 1],
      [1, 1, 0, 0],
      [2, 0],
    ]);
  });

  test('a table that has been through a spreadsheet is read, whatever the case of its header', async () => {
    const log = await logIn(
      'Step;Prompt;Completion;Score;Note; Advantage\r\n3;q;a;1;x;0.7\r\n3;q;b;0;y;-0.7\r\n',
    );
    expect(log.groups).toMatchObject([{ step: 3, rollouts: [{ reward: 1, logged: [0.7] }, { reward: 0 }] }]);
  });

  test('groups with no signal do not pass a wrong reward off as right', async () => {
    const flat = range(30).flatMap((at) => trlGroup(`${at}`, scores(1, 1, 1), { score: 1 }));
    const odd = trlGroup('odd', scores(0, 1, 5), { score: 1 }).map((row) => ({
      ...row,
      score: 5 - row.score ** 2,
    }));
    expect((await logOf([...flat, ...odd])).notes[0]).toContain('does not give the logged advantages');
  });

  test('any weights are found, and an extra column is left out of the reward', async () => {
    const weight = fc
      .integer({ min: -40, max: 40 })
      .filter(Boolean)
      .map((tenths) => tenths / 10);
    await fc.assert(
      fc.asyncProperty(weight, weight, fc.integer(), async (b, c, seed) => {
        const values = fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), { seed, numRuns: 96 });
        const part = () => ({ a: values.pop()!, b: values.pop()!, c: values.pop()!, length: values.pop()! });
        const rows = range(6).flatMap((at) => trlGroup(`${at}`, range(4).map(part), { a: 1, b, c }));
        const expected = rows.map((row) => row['a'] + b * row['b'] + c * row['c']);
        expectClose(rewardsIn(await logOf(rows)).flat() as number[], expected, 1e-9);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  const ACCURACY = [
    [0, 1, 0, 0],
    [1, 1, 0, 1],
    [1, 0, 0, 1],
    [0, 0, 1, 0],
  ];

  test.each(['extra-column.csv', 'weighted.csv', 'one-prompt.csv'])(
    '%s has four groups of four, whose inferred reward has no column that is constant within groups',
    async (name) => {
      const log = await logAt(name);
      expect(rewardsIn(log)).toEqual(ACCURACY);
      expect(log.reward).toMatchObject({ source: 'inferred', weights: new Map([['accuracy_reward', 1]]) });
      expect(log.notes[0]).toContain('inferred to be accuracy_reward');
    },
  );

  test('groups that share a prompt stay apart where a reward is missing, or a minus is a true one', async () => {
    const text = readFileSync(fixture('rollouts', 'one-prompt.csv'), 'utf8')
      .split('\n')
      .slice(0, 9)
      .join('\n');
    expect(rewardsIn(await logIn(text.replace(',0.0,', ',,').replaceAll(',-', ',−')))).toEqual([
      [null, 1, 0, 0],
      ACCURACY[1],
    ]);
  });

  test('in any order of columns, neither a constant, a copy of the reward nor a length is added, rounded or not', async () => {
    const names = fc.shuffledSubarray(['right', 'gold', 'copy', 'length'], { minLength: 4 });
    await fc.assert(
      fc.asyncProperty(names, fc.constantFrom(2, 3, 15), async (order, decimals) => {
        const rows = ACCURACY.flatMap((rewards, group) => {
          const parts = rewards.map((right, at) => {
            const all = { right, gold: 40 + group, copy: right, length: 10 + ((7 * at + 3 * group) % 11) };
            return Object.fromEntries(order.map((name) => [name, all[name]]));
          });
          return trlGroup(`${group}`, parts, { right: 1 });
        });
        const rounded = rows.map((row) => ({ ...row, advantage: Number(row.advantage.toFixed(decimals)) }));
        expect(rewardsIn(await logOf(rounded))).toEqual(ACCURACY);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test('a function that varies in one group of a thousand is still found', async () => {
    const rows = range(1000).flatMap((at) =>
      trlGroup(
        `${at}`,
        [0, 1, 0].map((right, each) => ({ right, tidy: at === 501 && each === 0 ? 0 : 1 })),
        { right: 1, tidy: 1 },
      ),
    );
    expect(rewardsIn(await logOf(rows))[0]).toEqual([1, 2, 1]);
  });

  test('groups that share a prompt are told apart at any size, whether or not their advantages are scaled', async () => {
    const groups = fc
      .integer({ min: 2, max: 8 })
      .chain((size) =>
        fc.array(fc.array(fc.nat(1), { minLength: size, maxLength: size }), { minLength: 1, maxLength: 6 }),
      );
    await fc.assert(
      fc.asyncProperty(groups, fc.boolean(), async (all, isScaled) => {
        // Unscaled, groups that have one mean give the same advantages as one large group.
        fc.pre(
          isScaled
            ? all.some((group) => new Set(group).size > 1)
            : new Set(all.map(mean)).size === all.length,
        );
        const rows = all.flatMap((group) =>
          trlGroup('same', scores(...group), { score: 1 }).map((row) =>
            isScaled ? row : { ...row, advantage: row['score'] - mean(group) },
          ),
        );
        expect(rewardsIn(await logOf(rows))).toEqual(all);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('verl', () => {
  test('scattered rollouts are gathered by prompt, and a NaN is unscored', async () => {
    const log = await logAt('verl');
    expect(rewardsIn(log)).toEqual([
      [null, 0.5, 0.375, 0.625],
      [0.625, 0.25, 0, 0.375],
    ]);
    expect(log.groups[1]).toMatchObject({ step: 7, prompt: 'Count to three.', answer: 'red' });
    expect(log.groups[1].rollouts[0]).toMatchObject({ place: '7.jsonl, line 2', figures: { acc: 1 } });
  });

  test('the newer trainer’s keys name the group, and join a rollout’s outputs', async () => {
    expect(rewardsIn(await logAt('verl-v1'))).toEqual([
      [0.5, 0.375, 0.5, 0.625],
      [0.625, 0, 0.375, 0.25],
    ]);
    const row = (uid: string, score: number) => ({ input: 'same', output: uid, score, uid });
    const log = await logOf([row('a_0_0', 0), row('a_0_1', 1), row('a_1_0', 0), row('b_0_0', 0.5)]);
    expect(rewardsIn(log)).toEqual([[1, 0], [0.5]]);
    expect(log.groups[0].rollouts[0].messages.map(({ text }) => text)).toEqual(['a_0_0', 'a_0_1']);
  });

  test.each<[string, (prompt: number, rollout: number) => string]>([
    ['a prompt, in two numbers', (prompt) => `gsm8k_${prompt >> 1}_${prompt % 2}`],
    ['a prompt, in its last number', (prompt) => `gsm8k_0_${prompt}`],
    ['a prompt and then a rollout', (prompt, rollout) => `gsm8k_${prompt}_${rollout}`],
    ['a rollout and then a prompt', (prompt, rollout) => `gsm8k_${rollout}_${prompt}`],
    ['a row', (prompt, rollout) => `train_2024_${4 * prompt + rollout}`],
    ['a row, before a fixed number', (prompt, rollout) => `train_${4 * prompt + rollout}_0`],
    ['a sample, a rollout and an output', (prompt, rollout) => `gsm8k_0_${prompt}_${rollout}_0`],
  ])('uids that name %s give four groups of four', async (_, uidOf) => {
    const rows = range(16).map((at) => ({
      input: `q${at % 4}`,
      output: 'a',
      score: at,
      uid: uidOf(at % 4, at >> 2),
    }));
    expect(rewardsIn(await logOf(rows))).toEqual(
      range(4).map((prompt) => range(4).map((at) => prompt + 4 * at)),
    );
  });

  test('a rollout’s outputs are put in order, and the last gives the score', async () => {
    const row = (key: string, input: string, score: number) => ({
      input,
      output: key,
      score,
      uid: `${'ab'.repeat(16)}_${key}`,
    });
    const log = await logOf([
      row('0_0', 'q', 0),
      row('0_10', 'q, more', 1),
      row('0_2', 'q, some', 0),
      row('1_0', 'q', 0.5),
    ]);
    expect(rewardsIn(log)).toEqual([[1, 0.5]]);
    expect(log.groups[0].rollouts[0].messages.map(({ text }) => text)).toEqual(['0_0', '0_2', '0_10']);
  });

  test('the files of steps 2 and 10 come in that order', async () => {
    const file = (step: number) =>
      fileOf(`${step}.jsonl`, Buffer.from(lines([{ input: 'q', output: 'a', score: step }])));
    expect(rewardsIn(await readLog('dump', [file(10), file(2)]))).toEqual([[2], [10]]);
  });
});

describe('chat messages', () => {
  test('each of the assistant’s turns is a session, compared with those that were shown the same', async () => {
    const { groups } = await logAt('chat.jsonl');
    expect(groups[0].rollouts[1].messages).toEqual([
      { role: 'assistant', text: 'search({"query": "author of Candide"})' },
      { role: 'tool', text: 'Candide is a novella of 1759 by Voltaire.' },
      { role: 'assistant', text: 'Probably Geneva.' },
    ]);
    // Three turns follow that result, with returns of 0.95, 0 and 0.95. Its outcome's z-score is −1.
    expect(ESTIMATORS.gigpo(groups[0])[1]![1].advantage).toBeCloseTo(-1 - Math.SQRT2, 4);
  });

  test('a role that is not known is named, and one with spaces round it is known', async () => {
    const messages = ['user', 'bot', ' Assistant '].map((role) => ({ role, content: role }));
    const { groups, notes } = await logOf([{ messages, reward: 1 }]);
    expect(groups[0].rollouts[0].sessions).toHaveLength(1);
    expect(notes.filter((note) => note.includes('role'))).toEqual([expect.stringContaining('“bot”')]);
  });

  test('the ids of tool calls do not tell states apart', async () => {
    const rollout = (id: string) => ({
      messages: [
        { role: 'user', content: 'q' },
        { role: 'assistant', content: [{ type: 'tool_use', id, name: 'add', input: { a: 1 } }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: '2' }] },
        { role: 'assistant', content: id },
      ],
      reward: 1,
    });
    const [first, second] = (await logOf([rollout('one'), rollout('two')])).groups[0].rollouts;
    expect(first.messages[0].text).toBe('add({"a":1})');
    expect(first.sessions).toEqual(second.sessions);
  });

  test('ShareGPT’s names, a prompt beside its response, and a logged advantage are read', async () => {
    const conversations = [
      { from: 'human', value: 'q' },
      { from: 'gpt', value: 'a' },
    ];
    for (const row of [
      { conversations, score: true },
      { Prompt: 'q', Response: 'a', Reward: '1' },
    ])
      expect((await logOf([{ ...row, advantage: 0.5 }])).groups).toMatchObject([
        { prompt: 'q', rollouts: [{ reward: 1, logged: [0.5], messages: [{ text: 'a' }] }] },
      ]);
  });

  test('whatever their text, no rollout is lost or changed, and no exported cell is a formula', async () => {
    const text = fc
      .tuple(fc.constantFrom('a', '=', '+', '-', '@', '"', '[{"', 'NaN'), fc.string({ unit: 'grapheme' }))
      .map((parts) => parts.join('').trim());
    const reward = fc.option(fc.integer({ min: -8, max: 8 }).map((eighths) => eighths / 8));
    const rollout = fc.record({ group: fc.nat(3), reply: text, reward });
    await fc.assert(
      fc.asyncProperty(text, fc.array(rollout, { minLength: 1 }), async (prompt, all) => {
        const { groups } = await logOf(
          all.map(({ group, reply, reward }) => chat(prompt, reply, reward, { group })),
        );
        const ids = [...new Set(all.map(({ group }) => group))];
        expect(
          groups.map(({ rollouts }) => rollouts.map(({ messages, reward }) => [messages[0].text, reward])),
        ).toEqual(
          ids.map((id) =>
            all.filter(({ group }) => group === id).map(({ reply, reward }) => [reply, reward]),
          ),
        );
        const rows = Papa.parse<string[]>(
          groups
            .map((group, at) => advantageRows(group, at, []))
            .join('')
            .trimEnd(),
          { delimiter: ',' },
        ).data;
        expect(rows).toHaveLength(all.length);
        for (const cell of rows.flatMap((row) => row.slice(4, 6))) expect(cell).not.toMatch(/^[=+\-@]/);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

test.each([
  ['trl', ['mosaic', 'gigpo', 'hgpo', 'g2po', 'turn-gae', 'probe', 'measured'], true],
  ['verl', ['mosaic', 'gigpo', 'hgpo', 'g2po', 'turn-gae', 'probe', 'measured'], false],
  ['chat.jsonl', ['mosaic', 'turn-gae', 'probe', 'measured'], false],
])('%s cannot support %j', async (name, unsupported, hasLogged) => {
  const outline = outlineOf(await logAt(name));
  expect([Object.keys(outline.unsupported), outline.hasLogged]).toEqual([unsupported, hasLogged]);
});

test('groups are found by step, signal and words, and listed without the lines that all open with', async () => {
  const log = await logAt('chat.jsonl');
  expect(groupsMatching(log, { withSignal: true, text: '' })).toEqual([0, 2]);
  expect(groupsMatching(log, { withSignal: false, text: ' PERU' })).toEqual([1]);
  expect(groupsMatching(await logAt('trl'), { step: 2, withSignal: false, text: '' })).toEqual([2, 3]);
  expect(briefOf(log, 2, sharedOpening(log))).toMatchObject({
    prompt: '=1+1, <b>or</b> not?',
    meanReward: 0.5,
  });
});

describe('bad files', () => {
  const good = chat('q', 'a', 1);
  test.each([
    ['', /log\.jsonl: .*(empty|no rows)/],
    [lines([{ question: 'q', answer: 'a' }]), /its columns are question, answer\. Rollouts need/],
    [`${lines([good, good])}\n{"messages": [`, /line 3: it is not valid JSON/],
    [lines([good, chat('q', 'a', 'high')]), /line 2: reward is "high", and not one finite number/],
    [lines([good, chat('q', 'a', [1, 2])]), /line 2: reward is a list/],
    [lines([good, chat('q', 'a', { format: 1, right: 0 })]), /line 2: .*reward/],
    [lines([good, chat('q', 'a', 1e200)]), /line 2: reward is "1e\+200"/],
    [
      'prompt,completion,score,length,advantage\nq,a,1,3,0.7\nq,b,0,4,-0.7\nq,c,#N/A,5,0',
      /4: score is "#N\/A"/,
    ],
    [
      'prompt;completion;score;advantage\nq;a;0,5;0\nq;b;0,5;0',
      /2: score is "0,5", and not one finite number/,
    ],
    [
      lines([
        { input: 'q', output: 'a', score: 1 },
        { output: 'a', score: 1 },
      ]),
      /line 2: it has no input/,
    ],
    [
      lines([good, { messages: good.messages.slice(0, 1), reward: 1 }]),
      /line 2: .*no message from the assistant/,
    ],
    [lines([good, { reward: 1 }]), /line 2: it has no/],
    [lines([{ prompt: 'q', completion: 'a', note: 'x', advantage: 0 }]), /no column of rewards/],
    [lines(Array(4097).fill(good)), /line 1: its group is past the limit of 4096 sessions/],
  ])('case %# is refused with its place and cause', async (text, message) => {
    await expect(logIn(text)).rejects.toThrow(message);
  });

  test('too many bytes are refused before any is read', async () => {
    const file = { path: '1.jsonl', size: 70 * 2 ** 20, read: () => Promise.reject(new Error('read')) };
    await expect(readLog('dump', [file, file])).rejects.toThrow('dump: it is past the limit of 128 MiB');
  });

  test.each(['chat.jsonl', 'verl/7.jsonl', 'trl/completions_00001.parquet'])(
    '%s, cut short or with a byte changed, is read or refused and never crashes',
    async (name) => {
      const bytes = readFileSync(fixture('rollouts', name));
      await fc.assert(
        fc.asyncProperty(fc.nat(bytes.length - 1), fc.option(fc.nat(255)), async (at, byte) => {
          const damaged = byte === null ? bytes.subarray(0, at) : Buffer.from(bytes).fill(byte, at, at + 1);
          await logIn(damaged).then(outlineOf, (error) => expect(error).toBeInstanceOf(Refusal));
        }),
        { seed: 1, numRuns: 150 },
      );
    },
  );

  test('any JSON in any field is read or refused and never crashes', async () => {
    const trl = { step: 1, prompt: 'q', completion: 'a', letters: 1, advantage: 0 };
    const verl = { input: 'q', output: 'a', gts: 'a', score: 1, step: 1 };
    const unprintable = [{ toString: null }];
    const value = fc.oneof(fc.jsonValue(), fc.constantFrom(unprintable, [unprintable]));
    for (const row of [trl, verl, chat('q', 'a', 1, { group: 1, answer: 'a' })])
      await fc.assert(
        fc.asyncProperty(fc.constantFrom(...Object.keys(row)), value, async (field, odd) => {
          await logOf([row, { ...row, [field]: odd }]).then(outlineOf, (error) =>
            expect(error).toBeInstanceOf(Refusal),
          );
        }),
        { seed: 1, numRuns: 150 },
      );
  });
});

describe('a written estimator', () => {
  const turn = { type: 'normal' as const, state: 's', gain: 1 };
  const group = {
    rollouts: [
      { reward: 1, sessions: [turn, turn] },
      { reward: null, sessions: [turn] },
      { reward: 0, sessions: [turn, turn] },
    ],
  };

  test('sees only scored rollouts, and gives a number for a rollout or for each session', () => {
    const credits = writtenEstimator('mine', (seen) => {
      expect(seen[1]).toEqual({ reward: 0, sessions: Array(2).fill({ type: 'normal', state: 's' }) });
      return [2, [3, 4]];
    })(group);
    expect(credits.map((row) => row?.map(({ advantage }) => advantage))).toEqual([[2, 2], undefined, [3, 4]]);
  });

  test.each([
    [undefined, 'an entry for each of the 2 rollouts'],
    [[1], 'an entry for each of the 2 rollouts'],
    [[1, NaN], 'gave NaN for rollout 2'],
    [[1, '2'], 'gave the text "2"'],
    [[[1], 2], 'one for each of its 2 sessions'],
    [[{ advantage: 1 }, 2], 'gave an object for rollout 1'],
  ])('is refused for giving %j', (given, message) => {
    expect(() => writtenEstimator('mine', () => given)(group)).toThrow(message);
  });
});
