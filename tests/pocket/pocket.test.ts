import { expect, test } from 'vitest';
import { atlasEpisode } from '../../src/methods/agentFlow/pocket/roles';
import { largeEpisode } from '../../src/methods/combee/pocket/large';
import { POCKETS } from '../../src/methods/pockets';
import { POCKET_FILES } from '../../src/pocket/blueprint';
import { measureSkills, pretrainPocket } from '../../src/pocket/pretrain';
import { Random } from '../../src/trace/random';
import { sum } from '../../src/trace/statistics';
import { useBackend } from '../support/backends';
import { load, readJsonFile, startRun } from '../support/fixtures';

const backend = useBackend();

test('the shipped Pocket has the config and tokenizer of the blueprint', () => {
  for (const [name, json] of Object.entries(POCKET_FILES))
    expect(readJsonFile(`public/models/pocket/${name}`)).toEqual(json);
});

test('it plays every role', async () => {
  const { engine, model } = await load(backend());
  const skills = await measureSkills(engine, engine.base, POCKETS.pocket.curriculum(model.tokenizer));
  expect(Object.keys(skills).sort()).toEqual(['answerer', 'executor', 'generator', 'planner', 'verifier']);
  for (const [role, skill] of Object.entries(skills)) expect(skill, role).toBeGreaterThan(0.95);
});

test.each([
  'pocket-compact',
  'pocket-fork',
  'pocket-monolith',
  'pocket-team',
  'pocket-playbook',
  'pocket-large-playbook',
] as const)(
  '%s has the files of its blueprint, plays its roles, and is taught in whole words',
  { tags: ['full'] },
  async (name) => {
    for (const [file, json] of Object.entries(POCKETS[name].files))
      expect(readJsonFile(`public/models/${name}/${file}`)).toEqual(json);
    const { engine, model } = await load(backend(), name);
    const curriculum = POCKETS[name].curriculum(model.tokenizer);
    // Under a playbook, the generator must also list every line that it used.
    const floors: Record<string, number> = { summariser: 0.75, generator: 0.93 };
    // A merge of up to 64 lines counts only if every one is in its place.
    if (name === 'pocket-large-playbook') floors.merger = 0.45;
    for (const [role, skill] of Object.entries(await measureSkills(engine, engine.base, curriculum)))
      expect(skill, role).toBeGreaterThan(floors[role] ?? 0.95);
    const bytes = (await curriculum.batch(new Random(['words']), 5000, 0))
      .flatMap(({ ids }) => ids)
      .filter((id) => id > 0 && id <= 256);
    expect([...new Set(bytes.map((id) => model.tokenizer.piece(id)))].join('')).toMatch(/^[?,.\n -]+$/);
  },
);

test('the large Pocket’s curator is shown one lesson at a time, under playbooks of every size', async () => {
  const random = new Random(['lessons']);
  const [lessons, lines] = [new Set<number>(), new Set<number>()];
  for (let episode = 0; episode < 400; episode++)
    for (const { prompt } of (await largeEpisode(random)).filter(({ role }) => role === 'curator')) {
      const [tips, list] = prompt.split('Lessons:\n');
      lessons.add(list.split('\n').length - 1);
      lines.add(tips.split('@').length - 1);
    }
  expect([...lessons]).toEqual([1]);
  expect([Math.min(...lines), Math.max(...lines)]).toEqual([0, 64]);
});

test('pocket-craft has the files of its blueprint, and can read a recipe', { tags: ['full'] }, async () => {
  const { files, curriculum } = POCKETS['pocket-craft'];
  for (const [file, json] of Object.entries(files))
    expect(readJsonFile(`public/models/pocket-craft/${file}`)).toEqual(json);
  const { engine, model } = await load(backend(), 'pocket-craft');
  const skills = await measureSkills(engine, engine.base, curriculum(model.tokenizer));
  expect(skills['system 2']).toBeGreaterThan(0.85);
  expect(skills['system 1']).toBeGreaterThan(0.4);
});

test('it has no favourite source for any relation', { tags: ['full'] }, async () => {
  const { choices } = await (await startRun(backend(), 'flow-grpo', { 'eval.tasks': 480 })).evaluate();
  for (const row of choices)
    for (const count of row) expect(Math.abs(count / sum(row) - 1 / 3)).toBeLessThan(0.1);
});

test('the demonstrations use only words that are single tokens', async () => {
  const { tokenizer } = (await load(backend())).model;
  const random = new Random(['words']);
  const bytes = new Set<string>();
  for (let episode = 0; episode < 100; episode++) {
    for (const { prompt, reply } of await atlasEpisode(random)) {
      for (const id of tokenizer.encode(prompt + reply)) if (id <= 256) bytes.add(tokenizer.piece(id));
    }
  }
  expect(bytes).toEqual(new Set(['?', '\n']));
});

test('pretraining lowers the loss, and the same seed writes the same file', { tags: ['full'] }, async () => {
  const losses: number[] = [];
  const build = async () => {
    const { files } = await pretrainPocket(backend(), {
      plan: POCKETS.pocket,
      seed: 1,
      steps: 12,
      onStep: (_step, loss) => losses.push(loss),
    });
    return Buffer.concat(files.get('model.safetensors')!);
  };
  expect((await build()).equals(await build())).toBe(true);
  expect(losses[11]).toBeLessThan(losses[1] - 0.3);
});
