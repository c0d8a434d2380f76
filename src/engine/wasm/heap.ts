import { Refusal } from '../../trace/refusal';
import { roundUp, type Storage } from '../matrix';

export interface Block extends Storage {
  readonly address: number;
}

const PAGE_BYTES = 65_536;
export const MAX_PAGES = 65_536;
/** One page short of 4 GiB, so that the address just past any block still fits 32 bits. */
export const MAX_BYTES = (MAX_PAGES - 1) * PAGE_BYTES;
const CACHE_LINE = 64;
/** A kernel may load a vector that runs this far past its matrix. */
const OVERREAD = 16;

/** A first-fit allocator over Wasm memory. The kernels themselves never allocate. */
export class Heap {
  /** Free stretches, in order of address. Address 0 is kept back to mean "none". */
  private gaps = [{ start: CACHE_LINE, end: MAX_BYTES }];

  constructor(private readonly memory: WebAssembly.Memory) {}

  allocate(bytes: number): Block {
    const size = roundUp(bytes, CACHE_LINE);
    const gap = this.gaps.find(({ start, end }) => end - start >= size);
    if (!gap || !this.reach(gap.start + size + OVERREAD)) {
      throw new Refusal(
        'this needs more memory than Wasm can have (4 GiB at most). ' +
          'Use LoRA, a smaller or quantised model, shorter sequences or the WebGPU backend.',
      );
    }
    const address = gap.start;
    gap.start += size;
    this.bytes(address, size).fill(0);
    return { address, bytes };
  }

  release({ address, bytes }: Block): void {
    const freed = { start: address, end: address + roundUp(bytes, CACHE_LINE) };
    const sorted = [...this.gaps, freed].sort((a, b) => a.start - b.start || a.end - b.end);
    this.gaps = [];
    for (const gap of sorted) {
      const last = this.gaps.at(-1);
      if (last?.end === gap.start) last.end = gap.end;
      else this.gaps.push(gap);
    }
  }

  /** Valid until the memory next grows. */
  bytes(address: number, length: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, address, length);
  }

  private reach(end: number): boolean {
    const missing = end - this.memory.buffer.byteLength;
    try {
      if (missing > 0) this.memory.grow(Math.ceil(missing / PAGE_BYTES));
      return true;
    } catch {
      return false;
    }
  }
}
