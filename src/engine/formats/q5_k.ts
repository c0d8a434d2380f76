import { withOffsets } from './q4_k';

/** Q4_K with a fifth bit. */
export const Q5_K = withOffsets(5);
