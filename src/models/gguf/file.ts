/** A GGUF file's header: its metadata, and where each tensor lies. */
import { FORMATS, isBlockType, type BlockType } from '../../engine/formats';
import { BYTES, type FloatType } from '../../engine/matrix';
import { elementsOf } from '../../engine/tensors';
import type { ModelFile } from '../../io/folder';
import { messageOf, Refusal } from '../../trace/refusal';

export interface GgufTensor {
  type: FloatType | BlockType;
  /** Rows first, as in a checkpoint. */
  shape: number[];
  /** From the start of the file. */
  offset: number;
}

export interface Gguf {
  file: ModelFile;
  metadata: Record<string, unknown>;
  tensors: Map<string, GgufTensor>;
}

const FLOATS: Record<string, FloatType | undefined> = { F32: 'f32', F16: 'f16', BF16: 'bf16' };
const SUPPORTED = [...Object.keys(FLOATS), ...Object.keys(FORMATS)].join(', ');

/** `checkArchitecture` comes before the tensors, since a model of another kind may well have other types too. */
export async function readGguf(file: ModelFile, checkArchitecture: (name: unknown) => void): Promise<Gguf> {
  const refusal = (reason: string): Refusal => new Refusal(`${file.path}: ${reason}.`);
  const start = new TextDecoder().decode(await file.read(0, Math.min(file.size, 32)));
  if (start.startsWith('version https://git-lfs'))
    throw refusal('it is a Git LFS pointer, not the weights. Run "git lfs pull"');
  if (!start.startsWith('GGUF')) throw refusal('it is not a GGUF file');

  // It brings a large table of the Hub's with it, so it is loaded only when it is needed.
  const { gguf, GGMLQuantizationType } = await import('@huggingface/gguf');
  let hasEnded = false;
  // The library reads by HTTP ranges. These come from the file, and no request is made.
  const fromFile: typeof fetch = async (_address, request) => {
    const [first, last] = new Headers(request?.headers).get('range')!.match(/\d+/g)!.map(Number);
    hasEnded ||= last >= file.size;
    const count = Math.min(last + 1, file.size) - first;
    return new Response(count > 0 ? ((await file.read(first, count)) as BodyInit) : null);
  };
  const header = await gguf('https://file.invalid/', { fetch: fromFile }).catch((error: unknown) => {
    if (error instanceof Refusal) throw error;
    throw refusal(
      hasEnded
        ? 'the file is cut short, or its header is damaged'
        : `its header is damaged (${messageOf(error)})`,
    );
  });
  const { tensorInfos, littleEndian } = header;
  const metadata: Gguf['metadata'] = Object.fromEntries(Object.entries(header.metadata));
  const dataStart = Number(header.tensorDataOffset);
  const cutShort = (needed: string): Refusal =>
    refusal(`the file is cut short: it has ${file.size} bytes and needs ${needed}`);
  if (dataStart > file.size) throw cutShort('more for its header alone');
  if (!littleEndian) throw refusal('it is big-endian, which is not supported');
  if (Number(metadata['split.count'] ?? 1) > 1)
    throw refusal('it is one part of a split model. Join the parts with "llama-gguf-split --merge"');
  checkArchitecture(metadata['general.architecture']);

  const tensors = new Map<string, GgufTensor>();
  let needed = dataStart;
  for (const { name, dtype, ...info } of tensorInfos) {
    const typeName = GGMLQuantizationType[dtype] ?? `of type ${dtype}`;
    const type = isBlockType(typeName) ? typeName : FLOATS[typeName];
    if (!type) throw refusal(`the tensor ${name} is ${typeName}. Supported: ${SUPPORTED}`);
    const [shape, offset] = [info.shape.map(Number).reverse(), dataStart + Number(info.offset)];
    if (isBlockType(type) && shape.at(-1)! % FORMATS[type].values)
      throw refusal(`the rows of the tensor ${name} are not whole blocks of ${type}`);
    needed = Math.max(needed, offset + elementsOf(shape) * BYTES[type]);
    tensors.set(name, { type, shape, offset });
  }
  if (needed > file.size) throw cutShort(String(needed));
  return { file, metadata, tensors };
}
