/** Pocket's config and tokenizer, as the files of an ordinary Hugging Face folder. */
import { decoderConfig } from '../../models/config';
import { NO_RECORD, PEOPLE, RELATIONS, SOURCES } from '../../worlds/atlas';
import { DIGITS } from '../../worlds/largest';
import { range } from '../../trace/statistics';

const END = '<|end|>';

const spaced = (words: string[]): string[] => words.map((word) => ` ${word}`);

/** Each is one token. Any other text falls back to bytes, which Pocket can read but has never seen. */
export const WORDS = [
  ...['Who', 'Which', "'s", 'Tips:', 'Tools:', 'Plan:', 'Call:', 'Verdict:', 'Answer:'],
  ...spaced(['is', 'the', 'of', 'largest:', '=', 'stop', 'continue', 'error', NO_RECORD]),
  ...spaced([...SOURCES, ...SOURCES.map((source) => `@${source}`), ...RELATIONS, ...DIGITS, ...PEOPLE]),
];

/** Byte-level tokenizers spell each byte as a visible character. Bytes that have none borrow one from 256 up. */
function byteAlphabet(): string[] {
  let borrowed = 256;
  return range(256).map((byte) => {
    const visible = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCharCode(visible ? byte : borrowed++);
  });
}

const ALPHABET = byteAlphabet();
const TOKENS = [END, ...ALPHABET, ...WORDS.map((word) => word.replace(' ', ALPHABET[32]))];

const byteLevel = { type: 'ByteLevel', add_prefix_space: false, trim_offsets: false, use_regex: false };
const wordPattern = "'s| ?@?[A-Za-z]+:?| ?[0-9=]|[\\s\\S]";

const tokenizer = {
  version: '1.0',
  truncation: null,
  padding: null,
  added_tokens: [
    {
      id: 0,
      content: END,
      single_word: false,
      lstrip: false,
      rstrip: false,
      normalized: false,
      special: true,
    },
  ],
  normalizer: null,
  pre_tokenizer: {
    type: 'Sequence',
    pretokenizers: [
      { type: 'Split', pattern: { Regex: wordPattern }, behavior: 'Isolated', invert: false },
      byteLevel,
    ],
  },
  post_processor: byteLevel,
  decoder: byteLevel,
  model: {
    type: 'BPE',
    // Whole words are looked up first, so no merges are needed.
    ignore_merges: true,
    vocab: Object.fromEntries(TOKENS.map((token, id) => [token, id])),
    merges: [],
  },
};

const config = {
  architectures: ['Qwen3ForCausalLM'],
  model_type: 'qwen3',
  vocab_size: TOKENS.length,
  hidden_size: 96,
  intermediate_size: 192,
  num_hidden_layers: 4,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  head_dim: 24,
  hidden_act: 'silu',
  max_position_embeddings: 256,
  rms_norm_eps: 1e-6,
  rope_theta: 10_000,
  tie_word_embeddings: true,
  torch_dtype: 'float32',
  eos_token_id: 0,
  tessera_prompts: 'terse',
};

export const POCKET_FILES = {
  'config.json': config,
  'tokenizer.json': tokenizer,
  'tokenizer_config.json': { tokenizer_class: 'PreTrainedTokenizerFast', eos_token: END, pad_token: END },
};

export const POCKET_CONFIG = decoderConfig('Pocket', config);
