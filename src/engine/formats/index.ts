import { Q4_0 } from './q4_0';
import { Q4_K } from './q4_k';
import { Q5_0 } from './q5_0';
import { Q5_K } from './q5_k';
import { Q6_K } from './q6_k';
import { Q8_0 } from './q8_0';

/** In the order of their numbers in the Wasm kernels. */
export const FORMATS = { Q8_0, Q4_0, Q5_0, Q4_K, Q5_K, Q6_K };
export type BlockType = keyof typeof FORMATS;

export const isBlockType = (type: string): type is BlockType => Object.hasOwn(FORMATS, type);

const viewOf = ({ buffer, byteOffset, byteLength }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, byteLength);

export function unpackBlocks(type: BlockType, packed: Uint8Array): Float32Array {
  const { values, bytes, unpack } = FORMATS[type];
  const [view, blocks] = [viewOf(packed), packed.length / bytes];
  const out = new Float32Array(blocks * values);
  for (let block = 0; block < blocks; block++) unpack(view, block * bytes, out, block * values);
  return out;
}

export function packBlocks(type: 'Q8_0' | 'Q4_0', floats: Float32Array): Uint8Array {
  const { values, bytes, pack } = FORMATS[type];
  const blocks = floats.length / values;
  const out = new Uint8Array(blocks * bytes);
  const view = viewOf(out);
  for (let block = 0; block < blocks; block++) pack!(floats, block * values, view, block * bytes);
  return out;
}
