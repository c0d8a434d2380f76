/**
 * What makes a model the one that a run was trained from. It follows what the model computes and not how its files are
 * written, so one that was saved again, in other shards or by another `transformers`, is still the same. Run files hold
 * these values, so the way that each is worked out can never change.
 */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { tensorShapes } from '../engine/layout';
import { elementsOf, toFloat32 } from '../engine/tensors';
import { readJson, readText, requireFile } from '../io/folder';
import { fingerprint, hasWeights, type Model, type TextModel } from './model';

const traitsSchema = z.object({
  weights: z.string(),
  tokenizer: z.string(),
  template: z.string(),
  /** As JSON, by the names of `config.json`. The tensors' shapes count with the weights. */
  config: z.record(z.string(), z.string()),
});
type Traits = z.infer<typeof traitsSchema>;

/** A file from release 7c2c913 has no `traits`. */
export const namedModelSchema = z.object({
  name: z.string(),
  fingerprint: z.string(),
  traits: traitsSchema.optional(),
});
export type NamedModel = z.infer<typeof namedModelSchema>;

/** A larger model is sampled, so that checking it takes no longer. */
const VALUES_READ = 2 ** 22;
const STRETCHES = 4;
/** It shows what the steps before and after the vocabulary do, which `tokenizer.json` can spell in many ways. */
const PROBE =
  "  It's WE'LL, Zoë (Zoe\u0308) paid $1,234.50 for ½ of 20245 ﬁsh…\r\n\n\tif (a_b>=1) {}  你好 🙂 ";

const short = (digest: Uint8Array): string => bytesToHex(digest.subarray(0, 8));

async function digestOf(value: unknown): Promise<string> {
  return short(new Uint8Array(await crypto.subtle.digest('SHA-256', utf8ToBytes(JSON.stringify(value)))));
}

async function weightsDigest({ config, weights }: Model): Promise<string> {
  const shapes = tensorShapes(config);
  const hash = sha256.create();
  for (const name of [...shapes.keys()].sort()) {
    const shape = shapes.get(name)!;
    const [total, dtype] = [elementsOf(shape), weights.check(name, shape)];
    const count = Math.ceil(Math.min(total, VALUES_READ / shapes.size) / STRETCHES);
    const stretches = Array.from({ length: STRETCHES }, (_, at) =>
      weights.read(name, Math.floor((at * (total - count)) / (STRETCHES - 1)), count),
    );
    hash.update(utf8ToBytes(`${name} ${shape.join()}`));
    for (const bytes of await Promise.all(stretches))
      hash.update(new Uint8Array(toFloat32(bytes, dtype).buffer));
  }
  return short(hash.digest());
}

const definitionSchema = z.object({
  added_tokens: z
    .array(z.object({ id: z.number(), content: z.string(), special: z.boolean().nullish() }))
    .nullish(),
  // Each has a hundred thousand entries, and the tokenizer has already been built from them.
  model: z.object({ vocab: z.custom<object>().nullish(), merges: z.custom<unknown[]>().nullish() }),
});

async function tokenizerDigest({ folder, tokenizer }: TextModel): Promise<string> {
  const file = await requireFile(folder, 'tokenizer.json', 'the tokenizer');
  const { added_tokens: added, model } = await readJson(file, definitionSchema);
  const tokens = new Map<number, unknown>(
    Array.isArray(model.vocab)
      ? model.vocab.entries()
      : Object.entries(model.vocab ?? {}).map(([token, id]) => [id, token]),
  );
  for (const { id, content, special } of added ?? [])
    tokens.set(id, special ? { control: content } : content);
  const merges = (model.merges ?? []).map((pair) => (Array.isArray(pair) ? pair.join(' ') : pair));
  const ids = tokenizer.encode(PROBE);
  return digestOf([[...tokens].sort(([a], [b]) => a - b), merges, ids, tokenizer.decode(ids)]);
}

const token = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]);
const namedTemplates = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((all) => all.find(({ name }) => name === 'default')?.template);
const templateSchema = z.object({
  bos_token: token.nullish(),
  eos_token: token.nullish(),
  chat_template: z.union([z.string(), namedTemplates]).nullish(),
});

async function templateDigest({ folder }: TextModel): Promise<string> {
  const [own, shared] = await Promise.all(
    ['chat_template.jinja', 'tokenizer_config.json'].map((name) => folder.open(name)),
  );
  const settings = shared ? await readJson(shared, templateSchema) : {};
  const source = (own ? await readText(own) : settings.chat_template) ?? '';
  const used = (['bos_token', 'eos_token'] as const).map((name) => source.includes(name) && settings[name]);
  // Jinja drops one line break from the end.
  return digestOf([source.replace(/\n$/, ''), used]);
}

function configOf({ config, stopIds, pocket }: Model): Traits['config'] {
  const fields = {
    num_attention_heads: config.queryHeads,
    num_key_value_heads: config.kvHeads,
    max_position_embeddings: config.contextLength,
    rms_norm_eps: config.normEpsilon,
    rope_theta: config.ropeTheta,
    rope_scaling: Object.values(config.ropeScaling),
    eos_token_id: stopIds.toSorted((a, b) => a - b),
    tessera_pocket: pocket ?? null,
    ...(config.rotarySize !== undefined && { partial_rotary_factor: config.rotarySize / config.headSize }),
  };
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)]));
}

type Identity = Required<Omit<NamedModel, 'name'>>;

const known = new WeakMap<TextModel, Identity>();

/** It is read once, so a run can still be saved when its model's folder has since been moved or edited. */
export async function identityOf(model: TextModel): Promise<Identity> {
  if (!known.has(model)) {
    const traits = {
      // A remote engine's are known only by their name.
      weights: hasWeights(model) ? await weightsDigest(model) : '',
      tokenizer: await tokenizerDigest(model),
      template: await templateDigest(model),
      config: hasWeights(model) ? configOf(model) : {},
    };
    known.set(model, {
      fingerprint: hasWeights(model) ? await fingerprint(model) : traits.tokenizer,
      traits,
    });
  }
  return known.get(model)!;
}

/** What `model` has that the named one did not, such as "other weights". Undefined if it is that model. */
export async function changeIn(model: TextModel, named: NamedModel): Promise<string | undefined> {
  const { fingerprint: found, traits: now } = await identityOf(model);
  const was = named.traits;
  if (was ? was.weights !== now.weights : named.fingerprint !== found) return 'other weights';
  if (!was) return undefined;
  if (was.tokenizer !== now.tokenizer) return 'another tokenizer';
  if (was.template !== now.template) return 'another chat template';
  const field = Object.keys(now.config).find(
    (name) => name in was.config && was.config[name] !== now.config[name],
  );
  return field && `another config: its ${field} is ${now.config[field]}, and was ${was.config[field]}`;
}
