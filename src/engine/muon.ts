/**
 * Muon: momentum whose matrix is made nearly orthogonal before it is applied, so that rare directions move as fast
 * as common ones. It is for pretraining a decoder's projections, beside AdamW for everything else.
 */
import { createMatrix, SQUARE_PARTS, type Backend } from './backend';
import type { Matrix } from './matrix';
import type { Trainable } from './weights';
import { Workspace } from './workspace';

const MOMENTUM = 0.95;
/** The Newton–Schulz step x ← a·x + b·x·xᵀ·x + c·(x·xᵀ)²·x, which drives every singular value towards 1. */
const [A, B, C] = [3.4445, -4.775, 2.0315];
const ITERATIONS = 5;

export class Muon {
  private readonly momenta: Matrix[];
  private readonly workspace: Workspace;

  constructor(
    private readonly backend: Backend,
    private readonly parameters: Trainable[],
  ) {
    this.momenta = parameters.map(({ plan }) => createMatrix(backend, plan.rows, plan.cols));
    this.workspace = new Workspace(backend);
  }

  /** Uses up the gradients that have gathered since the last step. */
  async step(learningRate: number, weightDecay: number): Promise<void> {
    const { backend } = this;
    for (const [index, { matrix, gradient }] of this.parameters.entries()) {
      backend.combine(this.momenta[index], gradient, MOMENTUM, 1);
      backend.combine(gradient, this.momenta[index], 1, MOMENTUM);
      const direction = await this.orthogonalised(gradient);
      const scale = Math.sqrt(Math.max(1, matrix.rows / matrix.cols));
      backend.combine(matrix, direction, 1 - learningRate * weightDecay, -learningRate * scale);
      backend.clear(gradient);
    }
  }

  private async orthogonalised(matrix: Matrix): Promise<Matrix> {
    const { backend, workspace } = this;
    const parts = workspace.matrix('parts', 1, SQUARE_PARTS);
    backend.sumSquares(parts, matrix);
    const norm = Math.sqrt((await backend.read(parts)).reduce((a, b) => a + b));

    const tall = matrix.rows >= matrix.cols;
    const side = Math.min(matrix.rows, matrix.cols);
    const [gram, factor] = ['gram', 'factor'].map((name) => workspace.matrix(name, side, side));
    let [x, next] = ['x', 'next'].map((name) => workspace.matrix(name, matrix.rows, matrix.cols));
    backend.combine(x, matrix, 0, 1 / (norm + 1e-12));
    for (let iteration = 0; iteration < ITERATIONS; iteration++) {
      backend.matmul({ out: gram, a: x, b: x, form: tall ? 'TN' : 'NT' });
      backend.matmul({ out: factor, a: gram, b: gram, form: 'NN', scale: C });
      backend.combine(factor, gram, 1, B);
      backend.matmul({ out: next, a: tall ? x : factor, b: tall ? factor : x, form: 'NN' });
      backend.combine(next, x, 1, A);
      [x, next] = [next, x];
    }
    return x;
  }
}
