/**
 * A quantised format of llama.cpp's. Values come in blocks, each with its own scales, and a block lies on a device just
 * as it does in a GGUF file. `wasm/kernels/blocks.ts` has each format's decoder for Wasm.
 */
export interface BlockFormat {
  /** In one block. */
  values: number;
  bytes: number;
  /** Widens the block at `at` into `out`, from `to`. */
  unpack(bytes: DataView, at: number, out: Float32Array, to: number): void;
  /** The reverse, for a format that a model can be quantised to as it loads. */
  pack?(values: Float32Array, from: number, out: DataView, at: number): void;
  /**
   * WGSL that returns the four values from `i` of the block at the byte `at`. It may call `fourBytes` for a vector of
   * bytes, `signed` to read those as int8, and `halfAt` for an f16.
   */
  wgsl: string;
}

/** The value of the largest magnitude among a block's 32, with its sign. */
export function peakOf(values: Float32Array, from: number): number {
  let peak = 0;
  for (let at = from; at < from + 32; at++) if (Math.abs(values[at]) > Math.abs(peak)) peak = values[at];
  return peak;
}
