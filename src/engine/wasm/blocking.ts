/** How a product's output is cut into blocks. A large block packs less for each sum, but every thread needs some. */
import { roundUp, type Matrix } from '../matrix';

const LARGEST = { rows: 260, columns: 128 };
/** Four panels. With few rows a panel is used only a few times, and had better not leave the first-level cache. */
const NARROWEST = 32;
const FEW_ROWS = 24;
const BLOCKS_A_THREAD = 2;

export function blockingOf(
  { rows, cols }: Matrix,
  threads: number,
  tileRows: number,
  /** A block has a multiple of this many columns. */
  together: number,
): { blocks: number; blockRows: number; blockColumns: number } {
  let across = Math.ceil(cols / (rows <= FEW_ROWS ? NARROWEST : LARGEST.columns));
  let down = Math.ceil(rows / LARGEST.rows);
  // Blocks are nearly equal, so threads finish together if each gets the same number.
  const fallsShort = (blocks: number): boolean =>
    blocks < BLOCKS_A_THREAD * threads || (blocks < 8 * threads && blocks % threads !== 0);
  while (threads > 1 && fallsShort(across * down)) {
    if (rows / down > Math.max(FEW_ROWS, cols / across)) down++;
    else if (cols / (across + 1) >= NARROWEST) across++;
    else break;
  }
  const [blockRows, blockColumns] = [
    roundUp(rows / down, tileRows),
    rows <= FEW_ROWS ? NARROWEST : roundUp(cols / across, together),
  ];
  return { blocks: Math.ceil(rows / blockRows) * Math.ceil(cols / blockColumns), blockRows, blockColumns };
}
