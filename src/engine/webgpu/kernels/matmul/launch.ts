/** Matrix products: which kernel takes each. A forward product adds in one order, however many rows it has. */
import { depthOf, type Matmul } from '../../../backend';
import type { Matrix } from '../../../matrix';
import { FULL_GPU, reads, writes, type Launch } from '../../shader';
import type { Variants } from '../../variants';
import { ADD_PRODUCT, blocks } from './blocks';
import { finishing, operandsOf, type Extras } from './finish';
import { inQuads, inRegisters, QUADS_A_TEAM } from './registers';
import { inSlices } from './slices';
import { inWorkgroup, STAGED, STAGED_TEAM, type TileShape } from './workgroup';

export interface Tiling extends Pick<Launch, 'teamSize' | 'extension'> {
  /** The rows and columns of the output in one tile. */
  tile: [number, number];
  tilesAnItem?: number;
  code(form: Matmul['form']): string;
}

const IN_QUADS = { teamSize: 4 * QUADS_A_TEAM, tilesAnItem: QUADS_A_TEAM, extension: 'subgroups' } as const;

const tiles = (shape: TileShape): Tiling => ({
  tile: [4 * shape.tall * shape.down, 8 * shape.across],
  teamSize: shape.down * shape.across,
  code: (form) => inWorkgroup(form, shape),
});

const TILINGS = {
  strips: { tile: [4, 8], code: () => inRegisters(1) },
  registers: { tile: [8, 8], code: () => inRegisters(2) },
  quads: { tile: [16, 16], ...IN_QUADS, code: () => inQuads(2) },
  tallQuads: { tile: [32, 16], ...IN_QUADS, code: () => inQuads(4) },
  staged: { tile: [8, 16], teamSize: STAGED_TEAM, code: () => STAGED },
  tiles32: tiles({ tall: 1, down: 8, across: 4 }),
  tiles64: tiles({ tall: 1, down: 16, across: 8 }),
  tiles128: tiles({ tall: 2, down: 16, across: 8 }),
} satisfies Record<string, Tiling>;
type TilingName = keyof typeof TILINGS;

/** With no more rows than this, a large tile would be mostly empty. */
const FEW_ROWS = 32;
/** An output with a side as short as this is LoRA's, or one of its gradients. */
const NARROW = 128;
const NARROW_LANES = 64;

export const tilesIn = ({ rows, cols }: Matrix, { tile }: Tiling): number =>
  Math.ceil(rows / tile[0]) * Math.ceil(cols / tile[1]);

function tilingFor({ out, form }: Matmul, product: Exclude<Variants['product'], 'matrices'>): TilingName {
  if (product !== 'tiles64' && product !== 'tiles128')
    return out.rows > FEW_ROWS ? product : out.rows <= 4 ? 'strips' : 'registers';
  const fills = (name: TilingName): boolean =>
    2 * out.rows > TILINGS[name].tile[0] && tilesIn(out, TILINGS[name]) >= FULL_GPU;
  return ([product, 'tiles64', 'tiles32'] as const).find(fills) ?? (form === 'NT' ? 'staged' : 'tiles32');
}

/** Only a gradient may choose by the number of tokens, since its sum depends on the batch in any case. */
function isNarrow(operands: Matmul): boolean {
  const { out, form } = operands;
  const depth = depthOf(operands);
  if (form === 'NT') return out.cols <= NARROW && depth >= 4 * out.cols;
  const side = Math.min(out.rows, out.cols);
  return depth >= NARROW_LANES && (side < FEW_ROWS || tilesIn(out, TILINGS.tiles32) < FULL_GPU);
}

export function tiled(
  operands: Matmul,
  extras: Extras,
  name: string,
  tiling: Tiling,
  inputs?: Launch['bindings'],
): Launch {
  const { out, a, b, form, scale = 1, accumulate = false } = operands;
  const depth = depthOf(operands);
  const { tile, tilesAnItem = 1, teamSize, extension, code } = tiling;
  const { bindings, integers, floats } = operandsOf(extras);
  return {
    name: ['matmul', form, name, ...Object.keys(bindings)].join(' '),
    bindings: { out: writes(out), ...(inputs ?? { a: reads(a), b: reads(b) }), ...bindings },
    integers: {
      rows: out.rows,
      pairs: out.cols / 8,
      depth,
      tilesAcross: Math.ceil(out.cols / tile[1]),
      accumulate: Number(accumulate),
      ...integers,
    },
    floats: { scale, ...floats },
    items: Math.ceil(tilesIn(out, tiling) / tilesAnItem),
    teamSize,
    extension,
    cost: Math.max(out.rows, FEW_ROWS) * out.cols * depth,
    code: () => (inputs ? ADD_PRODUCT : blocks(form)) + finishing(extras) + code(form),
  };
}

/** The product in subgroup matrices, on a device that has them. */
export type MatrixUnits = (operands: Matmul, extras?: Extras) => Launch[];

/** `extras` makes it a projection. */
export function matmul(
  operands: Matmul,
  { sums, product }: Variants,
  units?: MatrixUnits,
  extras?: Extras,
): Launch[] {
  if (sums === 'teams' && !extras && isNarrow(operands)) return [inSlices(operands, NARROW_LANES)];
  if (product === 'matrices') return units!(operands, extras);
  const name = tilingFor(operands, product);
  return [tiled(operands, extras ?? {}, name, TILINGS[name])];
}
