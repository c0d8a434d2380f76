/**
 * The heavy kernels come in variants, which agree within the engine's tolerance. Software adapters are slow at barriers
 * and real GPUs are idle without them, so each has its own. The first for software needs nothing of a device.
 */
export const VARIANTS = {
  /** Norms, softmaxes, the optimiser's sums, and products with a narrow output. */
  sums: { software: ['threads'], hardware: ['teams'] },
  product: { software: ['registers', 'quads', 'tallQuads'], hardware: ['tiles64', 'tiles128', 'matrices'] },
  attention: { software: ['threads', 'blocks'], hardware: ['flash16', 'flash32'] },
  /** A layer while tokens are sampled. The number is how many threads share a sum. */
  decoding: { software: ['unfused'], hardware: ['fused16', 'fused32'] },
} as const;

export type KernelKind = keyof typeof VARIANTS;
export const KERNEL_KINDS = Object.keys(VARIANTS) as KernelKind[];
export type Variants = { [Kind in KernelKind]: (typeof VARIANTS)[Kind]['software' | 'hardware'][number] };

export const PLAIN: Readonly<Variants> = {
  sums: 'threads',
  product: 'registers',
  attention: 'threads',
  decoding: 'unfused',
};

/** The rows, columns and depth that a subgroup multiplies at once, and the threads in the largest subgroup. */
export interface Fragment {
  rows: number;
  columns: number;
  depth: number;
  threads: number;
}

/** What a device has beyond WebGPU's core. */
export interface Offers {
  subgroups: boolean;
  fragment?: Fragment;
}

export function isOffered(kind: KernelKind, name: string, offers: Offers): boolean {
  if (name === 'quads' || name === 'tallQuads') return offers.subgroups;
  if (name === 'matrices') return offers.fragment !== undefined;
  return Object.values(VARIANTS[kind])
    .flat()
    .includes(name as never);
}

const WORDS: { [Kind in KernelKind]: Record<Variants[Kind], string> } = {
  sums: { threads: 'sums by thread', teams: 'sums by workgroup' },
  product: {
    registers: 'products in registers',
    quads: 'products in subgroups',
    tallQuads: 'products in subgroups, with tall tiles',
    tiles64: 'products in tiles of 64',
    tiles128: 'products in tiles of 128',
    matrices: 'products in subgroup matrices',
  },
  attention: {
    threads: 'attention in registers',
    blocks: 'attention in registers, four heads at a time',
    flash16: 'flash attention in tiles of 16',
    flash32: 'flash attention in tiles of 32',
  },
  decoding: {
    unfused: 'decoding as in scoring',
    fused16: 'fused decoding, 16 threads a sum',
    fused32: 'fused decoding, 32 threads a sum',
  },
};

export const variantsInWords = (variants: Variants): string =>
  KERNEL_KINDS.map((kind) => (WORDS[kind] as Record<string, string>)[variants[kind]]).join(', ');
