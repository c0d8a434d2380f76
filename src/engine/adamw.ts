import { createMatrix, SQUARE_PARTS, type Backend } from './backend';
import { sliceRows, type Matrix } from './matrix';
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
  /** Before clipping. NaN when the step was skipped. */
  gradientNorm: number;
  /** True when the loss or gradient was not finite. The weights and the optimiser's state are then untouched. */
  skipped: boolean;
}

const EPSILON = 1e-8;

export class AdamW {
  /** Steps taken, not counting skipped ones. */
  steps = 0;
  /** The running mean of each parameter's gradient, and of its square. */
  readonly means: Placed[];
  readonly variances: Placed[];
  private readonly squares: Matrix;

  constructor(
    private readonly backend: Backend,
    private readonly parameters: Trainable[],
  ) {
    const zeros = (): Placed[] =>
      parameters.map(({ plan }) => ({ plan, matrix: createMatrix(backend, plan.rows, plan.cols) }));
    this.means = zeros();
    this.variances = zeros();
    this.squares = createMatrix(backend, parameters.length, SQUARE_PARTS);
  }

  /** Uses up the gradients that have gathered since the last step. `loss` is the loss that they came from. */
  async step(loss: number, options: StepOptions): Promise<StepResult> {
    const { learningRate, weightDecay = 0, maxGradientNorm = Infinity, beta1 = 0.9, beta2 = 0.999 } = options;
    const gradientNorm = Number.isFinite(loss) ? await this.gradientNorm() : NaN;
    if (!Number.isFinite(gradientNorm)) {
      for (const { gradient } of this.parameters) this.backend.clear(gradient);
      return { gradientNorm: NaN, skipped: true };
    }
    this.steps++;
    this.parameters.forEach(({ plan, matrix, gradient }, index) =>
      this.backend.adamw({
        value: matrix,
        gradient,
        mean: this.means[index].matrix,
        variance: this.variances[index].matrix,
        gradientScale: gradientNorm > maxGradientNorm ? maxGradientNorm / gradientNorm : 1,
        beta1,
        beta2,
        epsilon: EPSILON,
        stepSize: learningRate / (1 - beta1 ** this.steps),
        varianceScale: 1 / (1 - beta2 ** this.steps),
        decay: plan.pieces[0].shape.length === 2 ? 1 - learningRate * weightDecay : 1,
      }),
    );
    return { gradientNorm, skipped: false };
  }

  release(): void {
    for (const { matrix } of [...this.means, ...this.variances]) this.backend.release(matrix.storage);
    this.backend.release(this.squares.storage);
  }

  private async gradientNorm(): Promise<number> {
    const { backend, squares } = this;
    this.parameters.forEach(({ gradient }, index) =>
      backend.sumSquares(sliceRows(squares, index, 1), gradient),
    );
    const parts = await backend.read(squares);
    return Math.sqrt(parts.reduce((total, part) => (part < 0 ? NaN : total + part), 0));
  }
}
