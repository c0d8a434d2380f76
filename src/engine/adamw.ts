import { createMatrix, SQUARE_PARTS, type Backend } from './backend';
import { sliceRows, type Matrix } from './matrix';
import { Meter } from './meter';
import type { Placed } from './transfer';
import type { Trainable } from './weights';

export interface StepOptions {
  learningRate: number;
  /** Of matrices only; norms and biases do not decay. */
  weightDecay?: number;
  /** A longer gradient is scaled down to this length. */
  maxGradientNorm?: number;
  beta1?: number;
  beta2?: number;
}

export interface StepResult {
  /** Before clipping. NaN when the step was skipped, and null when a server does not tell. */
  gradientNorm: number | null;
  /** True when the loss or gradient was not finite. The weights and the optimiser's state are then untouched. */
  skipped: boolean;
}

const EPSILON = 1e-8;

/** Parameters that follow one another in storage and decay alike, as one long row. */
interface Stretch extends Record<'value' | 'gradient' | 'mean' | 'variance', Matrix> {
  parameters: Trainable[];
  decays: boolean;
}

const decays = ({ plan }: Trainable): boolean => plan.pieces[0].shape.length === 2;
const endOf = ({ matrix }: Trainable): number => matrix.offset + matrix.rows * matrix.cols;

function stretchesOf(backend: Backend, all: Trainable[]): Stretch[] {
  const runs: Trainable[][] = [];
  all.forEach((next, index) => {
    const last = all[index - 1];
    const follows = last?.matrix.storage === next.matrix.storage && endOf(last) === next.matrix.offset;
    if (follows && decays(last) === decays(next)) runs.at(-1)!.push(next);
    else runs.push([next]);
  });
  return runs.map((parameters) => {
    const [first] = parameters;
    const cols = endOf(parameters.at(-1)!) - first.matrix.offset;
    const [value, gradient] = [first.matrix, first.gradient].map((start) => ({
      ...start,
      rows: 1,
      cols,
      stride: cols,
    }));
    const [mean, variance] = [createMatrix(backend, 1, cols), createMatrix(backend, 1, cols)];
    return { parameters, decays: decays(first), value, gradient, mean, variance };
  });
}

/** `Optimiser` in `verbs.ts` says what its members mean. */
export class AdamW {
  steps = 0;
  /** The running mean of each parameter's gradient, and of its square. */
  readonly means: Placed[];
  readonly variances: Placed[];
  private readonly stretches: Stretch[];
  private readonly squares: Matrix;

  constructor(
    private readonly backend: Backend,
    parameters: Trainable[],
    private readonly meter = new Meter(),
  ) {
    this.stretches = stretchesOf(backend, parameters);
    [this.means, this.variances] = (['mean', 'variance'] as const).map((moment) =>
      this.stretches.flatMap((stretch) =>
        stretch.parameters.map(({ plan, matrix }) => ({
          plan,
          matrix: {
            ...matrix,
            storage: stretch[moment].storage,
            offset: matrix.offset - stretch.value.offset,
          },
        })),
      ),
    );
    this.squares = createMatrix(backend, this.stretches.length, SQUARE_PARTS);
  }

  step(loss: number, options: StepOptions): Promise<StepResult> {
    return this.meter.time('train', () => this.update(loss, options));
  }

  forget(): void {
    for (const { mean, variance } of this.stretches)
      [mean, variance].forEach((moment) => this.backend.clear(moment));
    this.steps = 0;
  }

  release(): void {
    const moments = this.stretches.flatMap(({ mean, variance }) => [mean, variance]);
    for (const { storage } of [...moments, this.squares]) this.backend.release(storage);
  }

  private async update(loss: number, options: StepOptions): Promise<StepResult> {
    const { learningRate, weightDecay = 0, maxGradientNorm = Infinity, beta1 = 0.9, beta2 = 0.999 } = options;
    const gradientNorm = Number.isFinite(loss) ? await this.gradientNorm() : NaN;
    if (!Number.isFinite(gradientNorm)) {
      for (const { gradient } of this.stretches) this.backend.clear(gradient);
      return { gradientNorm: NaN, skipped: true };
    }
    this.steps++;
    for (const stretch of this.stretches) {
      this.backend.adamw({
        ...stretch,
        gradientScale: gradientNorm > maxGradientNorm ? maxGradientNorm / gradientNorm : 1,
        beta1,
        beta2,
        epsilon: EPSILON,
        stepSize: learningRate / (1 - beta1 ** this.steps),
        varianceScale: 1 / (1 - beta2 ** this.steps),
        decay: stretch.decays ? 1 - learningRate * weightDecay : 1,
      });
    }
    return { gradientNorm, skipped: false };
  }

  private async gradientNorm(): Promise<number> {
    const { backend, squares } = this;
    this.stretches.forEach(({ gradient }, index) =>
      backend.sumSquares(sliceRows(squares, index, 1), gradient),
    );
    let total = 0;
    for (const part of await backend.read(squares)) total += part < 0 ? NaN : part;
    return Math.sqrt(total);
  }
}
