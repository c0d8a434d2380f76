import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Heap, type Block } from '../../src/engine/wasm/heap';

test('blocks start as zeros, never overlap, and are reused once freed', () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.integer({ min: 1, max: 50_000 }), fc.boolean()), { maxLength: 30 }),
      (requests) => {
        const heap = new Heap(new WebAssembly.Memory({ initial: 1 }));
        const live: Block[] = [];
        for (const [bytes, freeOne] of requests) {
          const block = heap.allocate(bytes);
          expect(
            live.some(
              (other) => other.address < block.address + bytes && block.address < other.address + other.bytes,
            ),
          ).toBe(false);
          expect(heap.bytes(block.address, bytes).includes(1)).toBe(false);
          heap.bytes(block.address, bytes).fill(1);
          live.push(block);
          if (freeOne) heap.release(live.splice(bytes % live.length, 1)[0]);
        }
        for (const block of live) heap.release(block);
        expect(heap.allocate(2_000_000).address).toBe(64);
      },
    ),
    { seed: 1, numRuns: 50 },
  );
});

test('more than Wasm can address is refused', () => {
  expect(() => new Heap(new WebAssembly.Memory({ initial: 1 })).allocate(2 ** 32)).toThrow('4 GiB at most');
});
