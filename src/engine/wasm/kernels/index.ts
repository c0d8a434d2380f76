/**
 * The Wasm kernels, in AssemblyScript. Each takes a range of items [begin, end) and the address of its thread's
 * scratch memory. An item owns its outputs, so results do not depend on how items are shared among threads.
 * Addresses, strides and widths are in bytes, unless a name says rows, columns or count.
 */
export { adamw, sumSquares } from './adamw';
export { attention, attentionBackward } from './attention';
export { prepareHeads, prepareHeadsBackward } from './heads';
export { foldLogits, logitsBackward, logitsToMasses, maskLogits } from './logits';
export { matmul } from './matmul';
export { rmsNorm, rmsNormBackward } from './rmsNorm';
export { combine, gatherRows, scaleRows, scatterRows, sumRows } from './rows';
export { convolve, convolveBackward } from './convolution';
export { decaysBackward, findRates, strengthsBackward } from './rates';
export { scan } from './scan';
export { gate, gateBackward, swiglu, swigluBackward } from './swiglu';
// Exported so that they are not inlined. In a larger function, V8 spills their accumulators.
export { oneRow, tallTile, tile } from './tile';
export { tallWideTile, wideTile } from './wideTile';
export { dots, mix, spread } from './blockProducts';
export { widenRow, widenTransposed } from './widen';
