/** The two launches of a product in subgroup matrices. */
import type { Matmul } from '../../../backend';
import type { Matrix } from '../../../matrix';
import type { Workspace } from '../../../workspace';
import { FULL_GPU, reads, type Launch } from '../../shader';
import type { Fragment } from '../../variants';
import type { Extras } from './finish';
import { halve, halvesFor } from './halves';
import { tiled, tilesIn, type Tiling } from './launch';
import { inMatrices, matricesTeam } from './matrices';

export function onTensorCores(
  fragment: Fragment,
  workspace: Workspace,
  operands: Matmul,
  extras: Extras = {},
): Launch[] {
  // In powers of two, so that it soon stops growing.
  const scratch = (name: string, words: number): Matrix =>
    workspace.matrix(name, 2 ** Math.ceil(Math.log2(words)), 1, 'u32');
  const halves = halvesFor(operands, scratch);
  const tilingOf = (side: number): Tiling => ({
    tile: [side, side],
    teamSize: matricesTeam(fragment),
    extension: 'matrices',
    code: () => inMatrices(fragment, side / 2, halves.splitsB),
  });
  const side = tilesIn(operands.out, tilingOf(128)) >= 4 * FULL_GPU ? 128 : 64;
  const inputs = { halves: reads(halves.values, 'f16'), scales: reads(halves.scales) };
  return [
    halve(operands, halves, !!extras.gated),
    tiled(operands, extras, `matrices${side}${halves.splitsB ? ' split' : ''}`, tilingOf(side), inputs),
  ];
}
