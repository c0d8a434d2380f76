/** Turns each operation into the launches of the variant that is in use. */
import type { DecodingKernels } from '../accelerator';
import type { Kernels } from '../backend';
import { MOST_DECODED } from '../passes';
import type { Matrix } from '../matrix';
import type { Workspace } from '../workspace';
import { adamw, sumSquares } from './kernels/adamw';
import { attention, attentionBackward } from './kernels/attention/launch';
import { attendInSplits, SPLITS } from './kernels/attention/splitKeys';
import { prepareHeads, prepareHeadsBackward } from './kernels/heads';
import { foldLogits, logitsBackward, logitsToMasses, maskLogits } from './kernels/logits';
import { matmul, type MatrixUnits } from './kernels/matmul/launch';
import { inSlices } from './kernels/matmul/slices';
import { convolve } from './kernels/recurrence/convolution';
import { findRates, findRatesBackward } from './kernels/recurrence/rates';
import { scan } from './kernels/recurrence/scan';
import { rmsNorm, rmsNormBackward } from './kernels/rmsNorm';
import { combine, gatherRows, scaleRows, scatterRows, sumStrips } from './kernels/rows';
import { gate, gateBackward, gateBy, swigluBackward } from './kernels/swiglu';
import type { Launch } from './shader';
import { TEAMS } from './team';
import type { Variants } from './variants';

export interface Launcher {
  launch(launch: Launch): void;
  scratch(): Workspace;
  /** Tuning changes these in place. */
  variants: Variants;
  units?: MatrixUnits;
}

const STRIPS = 128;

/** Scratch gets as many rows as the storage of its operand has, and so grows only when that does. */
const roomIn = ({ storage, cols }: Matrix): number => Math.floor(storage.bytes / (4 * cols));

function launchingOn({ launch }: Launcher) {
  return <Operands extends unknown[]>(kernel: (...operands: Operands) => Launch | Launch[]) =>
    (...operands: Operands): void =>
      [kernel(...operands)].flat().forEach(launch);
}

export function webGpuKernels(launcher: Launcher): Kernels {
  const { scratch, variants, units } = launcher;
  const launching = launchingOn(launcher);
  return {
    matmul: launching((operands) => matmul(operands, variants, units)),
    project: launching(({ out, x, weight, ...extras }) =>
      matmul({ out, a: x, b: weight, form: 'NT' }, variants, units, extras),
    ),
    combine: launching(combine),
    gatherRows: launching(gatherRows),
    scatterRows: launching(scatterRows),
    scaleRows: launching(scaleRows),
    sumRows: launching((out, x) => {
      const strips = scratch().matrix('strips', STRIPS, out.cols);
      return [sumStrips(strips, x, false), sumStrips(out, strips, true)];
    }),
    rmsNorm: launching((...operands) => rmsNorm(...operands, variants)),
    rmsNormBackward: launching((...operands) => rmsNormBackward(...operands, variants)),
    prepareHeads: launching((...operands) => prepareHeads(...operands, variants)),
    prepareHeadsBackward: launching((...operands) => prepareHeadsBackward(...operands, variants)),
    attention: launching((operands) => attention(operands, variants)),
    attentionBackward: launching((dQueries, dCache, dAttended, operands) => {
      const { logSums } = operands;
      const expectations = scratch().matrix(
        'expectations',
        logSums.rows,
        logSums.cols,
        'f32',
        roomIn(logSums),
      );
      return attentionBackward({ dQueries, dCache, dAttended, expectations }, operands, variants);
    }),
    gate: launching(gateBy),
    gateBackward: launching(gateBackward),
    swigluBackward: launching(swigluBackward),
    convolve: launching((...operands) => convolve(false, ...operands)),
    convolveBackward: launching((...operands) => convolve(true, ...operands)),
    scan: launching((...operands) => scan(false, ...operands)),
    scanBack: launching((...operands) => scan(true, ...operands)),
    findRates: launching(findRates),
    findRatesBackward: launching(findRatesBackward),
    maskLogits: launching(maskLogits),
    foldLogits: launching((...operands) => foldLogits(...operands, variants)),
    logitsToMasses: launching(logitsToMasses),
    logitsBackward: launching(logitsBackward),
    sumSquares: launching((...operands) => sumSquares(...operands, variants)),
    adamw: launching(adamw),
  };
}

export function decodingKernels(launcher: Launcher): DecodingKernels {
  const { scratch, variants } = launcher;
  const launching = launchingOn(launcher);
  const lanes = (): number => (variants.decoding === 'fused32' ? 32 : 16);
  return {
    open: launching(({ out, weight, ...fused }) =>
      inSlices({ out, a: fused.norm.x, b: weight, form: 'NT' }, lanes(), fused),
    ),
    prepareHeads: launching((queries, cache, heads, lora) =>
      prepareHeads(queries, cache, heads, TEAMS, lora),
    ),
    attend: launching((operands, lowering) => {
      const { queries, queryHeads, headWidth } = operands;
      const [each, room] = [queryHeads * SPLITS, Math.min(MOST_DECODED, roomIn(queries))];
      const splits = scratch().matrix('splits', queries.rows * each, headWidth + 4, 'f32', room * each);
      return attendInSplits(operands, splits, lowering);
    }),
    gate: launching(gate),
    close: launching(({ out, x, weight, ...fused }) =>
      inSlices({ out, a: x, b: weight, form: 'NT' }, lanes(), fused),
    ),
  };
}
