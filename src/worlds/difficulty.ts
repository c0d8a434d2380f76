/** What makes a built-in world harder. */

/** The fewest and the most hops or parts that a question has. */
export type Parts = readonly [fewest: number, most: number];

/** With `exactly` at 0, the world's usual mix. */
export const partsOr = (usual: Parts, exactly = 0): Parts => (exactly ? [exactly, exactly] : usual);
