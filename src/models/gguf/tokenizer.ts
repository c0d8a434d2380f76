/** The tokenizer's files that a GGUF file's metadata stands for. It names its way of splitting text, and does not hold it. */
import { z } from 'zod';
import { conform } from '../../io/folder';
import { Refusal } from '../../trace/refusal';
import type { Gguf } from './file';

const id = z.int().nonnegative().optional();
/** These have a hundred thousand entries, of one type by the file's format. */
const listOf = <T>(type: string): z.ZodType<T[]> =>
  z.custom<T[]>((list) => Array.isArray(list) && typeof (list[0] ?? '') === type);

const schema = z.object({
  'tokenizer.ggml.model': z.literal('gpt2', {
    error: ({ input }) => `the tokenizer "${input}" is not supported. Supported: gpt2`,
  }),
  'tokenizer.ggml.pre': z.string(),
  'tokenizer.ggml.tokens': listOf<string>('string'),
  'tokenizer.ggml.token_type': listOf<number>('number'),
  'tokenizer.ggml.merges': listOf<string>('string'),
  'tokenizer.ggml.bos_token_id': id,
  'tokenizer.ggml.eos_token_id': id,
  'tokenizer.ggml.eot_token_id': id,
  'tokenizer.ggml.eom_token_id': id,
  'tokenizer.ggml.add_bos_token': z.boolean().optional(),
  'tokenizer.chat_template': z.string().optional(),
});

const TOKEN_TYPE = { control: 3, added: 4, unused: 5 };
/** A file names one stop token. llama.cpp also stops at these, and so do the models' own `generation_config.json`. */
const STOP_TOKENS = ['<|endoftext|>', '<|im_end|>', '<|eot_id|>', '<|eom_id|>', '<|end_of_text|>'];

const bytes = (use_regex: boolean): object => ({
  type: 'ByteLevel',
  add_prefix_space: false,
  trim_offsets: false,
  use_regex,
});

function splitting(letters: string, digits: string): object[] {
  const word = letters === '\\p{L}' ? letters : `[${letters}]`;
  const parts = [
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)",
    `[^\\r\\n\\p{L}\\p{N}]?${word}+`,
    digits,
    ` ?[^\\s${letters}\\p{N}]+[\\r\\n]*`,
    '\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+',
  ];
  return [
    { type: 'Split', pattern: { Regex: parts.join('|') }, behavior: 'Isolated', invert: false },
    bytes(false),
  ];
}

const QWEN = { steps: splitting('\\p{L}', '\\p{N}'), normalizer: { type: 'NFC' } };

const SPLITS: Record<string, { steps: object[]; normalizer?: object; isLlama3?: boolean } | undefined> = {
  qwen35: { ...QWEN, steps: splitting('\\p{L}\\p{M}', '\\p{N}') },
  qwen2: QWEN,
  'deepseek-r1-qwen': QWEN,
  'llama-bpe': { steps: splitting('\\p{L}', '\\p{N}{1,3}'), isLlama3: true },
  smollm: { steps: [{ type: 'Digits', individual_digits: true }, bytes(true)] },
};

function opening(token: string, tokenId: number): object {
  const [first, text] = [
    { SpecialToken: { id: token, type_id: 0 } },
    (name: string): object => ({ Sequence: { id: name, type_id: 0 } }),
  ];
  const special_tokens = { [token]: { id: token, ids: [tokenId], tokens: [token] } };
  return {
    type: 'TemplateProcessing',
    single: [first, text('A')],
    pair: [first, text('A'), first, text('B')],
    special_tokens,
  };
}

export function tokenizerOf({ file, metadata }: Gguf): {
  definition: object;
  settings: object;
  stopIds: number[];
} {
  const own = conform(file.path, metadata, schema);
  const [tokens, types, name] = [
    own['tokenizer.ggml.tokens'],
    own['tokenizer.ggml.token_type'],
    own['tokenizer.ggml.pre'],
  ];
  const split = Object.hasOwn(SPLITS, name) && SPLITS[name];
  if (!split)
    throw new Refusal(
      `${file.path}: the pre-tokenizer "${name}" is not supported. Supported: ${Object.keys(SPLITS).join(', ')}.`,
    );
  const [bos, eos] = [own['tokenizer.ggml.bos_token_id'], own['tokenizer.ggml.eos_token_id']];
  const opens = bos !== undefined && (own['tokenizer.ggml.add_bos_token'] ?? split.isLlama3);
  // Unused entries only fill the vocabulary up to the embedding's size, and are never to be sampled.
  const entries = tokens.flatMap((token, at): [string, number][] =>
    types[at] === TOKEN_TYPE.unused ? [] : [[token, at]],
  );
  const added = entries.filter(
    ([, at]) => types[at] === TOKEN_TYPE.control || types[at] === TOKEN_TYPE.added,
  );
  const plain = { single_word: false, lstrip: false, rstrip: false, normalized: false };
  const named = [eos, own['tokenizer.ggml.eot_token_id'], own['tokenizer.ggml.eom_token_id']];
  return {
    definition: {
      version: '1.0',
      added_tokens: added.map(([content, at]) => ({
        id: at,
        content,
        ...plain,
        special: types[at] === TOKEN_TYPE.control,
      })),
      normalizer: split.normalizer ?? null,
      pre_tokenizer: { type: 'Sequence', pretokenizers: split.steps },
      post_processor: opens ? opening(tokens[bos], bos) : null,
      decoder: bytes(true),
      model: {
        type: 'BPE',
        ignore_merges: !!split.isLlama3,
        vocab: Object.fromEntries(entries),
        merges: own['tokenizer.ggml.merges'],
      },
    },
    settings: {
      tokenizer_class: 'PreTrainedTokenizerFast',
      bos_token: tokens[bos!],
      eos_token: tokens[eos!],
      chat_template: own['tokenizer.chat_template'],
    },
    stopIds: [
      ...new Set([
        ...named.filter((each) => each !== undefined),
        ...added.flatMap(([token, at]) => (STOP_TOKENS.includes(token) ? at : [])),
      ]),
    ],
  };
}
