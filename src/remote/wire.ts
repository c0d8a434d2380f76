/** The parts of the Tinker API that travel as protobuf. Tensors are little-endian bytes, as typed arrays are. */
import protobuf from 'protobufjs';
import { range } from '../trace/statistics';

export const PROTOBUF = 'application/x-protobuf';

/** Only the fields that are used here. Their numbers are those of the `tinker` SDK, 0.25. */
export const MESSAGES = protobuf.parse(`
  syntax = "proto3";
  enum DType { UNSPECIFIED = 0; FLOAT32 = 1; INT64 = 2; }
  enum StopReason { STOP = 0; LENGTH = 1; }

  message Text { bytes tokens = 1; }
  message Chunk { Text text = 1; }
  message Tensor { bytes dense = 1; DType dtype = 3; repeated int64 shape = 4; }
  message Datum { repeated Chunk input = 1; map<string, Tensor> tensors = 2; }
  message PassRequest {
    string model = 1; int32 seq = 2; repeated Datum data = 3;
    string loss = 4; map<string, double> config = 5; bool isForwardOnly = 6;
  }

  message Batched { bytes data = 1; bytes offsets = 2; DType dtype = 3; }
  message Records { map<string, Batched> fields = 2; }
  message PassResult { repeated Records outputs = 2; map<string, double> metrics = 3; }

  message Sampled { StopReason stopReason = 1; bytes tokens = 2; bytes logprobs = 3; }
  message SampleResult { repeated Sampled sequences = 1; bytes promptLogprobs = 2; }
`).root;

const [FLOAT32, INT64] = [1, 2];

/** One sequence. Each tensor has a value for every token but the first. */
export interface Datum {
  ids: readonly number[];
  tensors: Record<string, Float32Array>;
}

export interface Pass {
  data: Datum[];
  loss: string;
  config?: Record<string, number>;
  isForwardOnly?: boolean;
}

const bytesIn = ({ buffer }: ArrayBufferView): Uint8Array => new Uint8Array(buffer);
/** A field lies anywhere in its message, and a typed array must be aligned. */
const aligned = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;
const decoded = <T>(type: string, bytes: Uint8Array): T => MESSAGES.lookupType(type).decode(bytes) as T;

function tensorOf(values: Float32Array | BigInt64Array): object {
  const dtype = values instanceof Float32Array ? FLOAT32 : INT64;
  return { dense: bytesIn(values), dtype, shape: [values.length] };
}

export function encodePass(model: string, seq: number, { data, ...pass }: Pass): Uint8Array {
  const datums = data.map(({ ids, tensors }) => ({
    input: [{ text: { tokens: bytesIn(Int32Array.from(ids.slice(0, -1))) } }],
    tensors: {
      target_tokens: tensorOf(BigInt64Array.from(ids.slice(1), BigInt)),
      ...Object.fromEntries(Object.entries(tensors).map(([name, values]) => [name, tensorOf(values)])),
    },
  }));
  return MESSAGES.lookupType('PassRequest')
    .encode({ model, seq, data: datums, ...pass })
    .finish();
}

export interface PassResult {
  /** For each datum. */
  logprobs: Float32Array[];
  /** The names of all that came back, for each token and for the whole pass. */
  fields: string[];
  metrics: string[];
}

export function decodePass(bytes: Uint8Array): PassResult {
  type Batched = { data: Uint8Array; offsets: Uint8Array; dtype: number };
  const { outputs, metrics } = decoded<{ outputs: { fields: Record<string, Batched> }[]; metrics: object }>(
    'PassResult',
    bytes,
  );
  const logprobs = outputs.flatMap(({ fields: { logprobs: batched } }) => {
    if (batched?.dtype !== FLOAT32) throw new Error('it has no log-probabilities in f32');
    const [data, offsets] = [aligned(batched.data), new BigInt64Array(aligned(batched.offsets))];
    return range(offsets.length - 1).map(
      (index) => new Float32Array(data.slice(Number(offsets[index]), Number(offsets[index + 1]))),
    );
  });
  return { logprobs, fields: Object.keys(outputs[0]?.fields ?? {}), metrics: Object.keys(metrics) };
}

export interface SampleResult {
  ids: number[];
  logprobs: number[];
  /** If they were asked for. Nothing predicts the first token: the API has NaN for it, and the JAX backend nothing. */
  promptLogprobs: Float32Array;
}

export function decodeSample(bytes: Uint8Array): SampleResult {
  const { sequences, promptLogprobs } = decoded<{
    sequences: { tokens: Uint8Array; logprobs: Uint8Array }[];
    promptLogprobs: Uint8Array;
  }>('SampleResult', bytes);
  if (sequences.length !== 1) throw new Error(`it has ${sequences.length} replies, where one was asked for`);
  return {
    ids: [...new Int32Array(aligned(sequences[0].tokens))],
    logprobs: [...new Float32Array(aligned(sequences[0].logprobs))],
    promptLogprobs: new Float32Array(aligned(promptLogprobs)),
  };
}
