import { expect, test } from 'vitest';
import { plainAxis } from '../../src/engine/axes';
import { matrixPiece, stacked } from '../../src/engine/plans';
import { Muon } from '../../src/engine/muon';
import { createTrainables } from '../../src/engine/weights';
import { range } from '../../src/trace/statistics';
import { onBackends } from '../support/backends';

onBackends((backend) => {
  test.each([
    [16, 8],
    [8, 16],
  ])('Muon moves a %i × %i matrix about as far along weak directions as strong ones', async (rows, cols) => {
    const [parameter] = createTrainables(backend(), [
      [stacked(matrixPiece('w', plainAxis(rows), plainAxis(cols)))],
    ]);
    // A diagonal gradient, whose singular values are its entries: 1 down to 1/64.
    const gradient = new Float32Array(rows * cols);
    for (const at of range(8)) gradient[at * cols + at] = 1 / (at + 1) ** 2;
    backend().write(parameter.gradient, gradient);
    await new Muon(backend(), [parameter]).step(1, 0);
    const scale = Math.sqrt(Math.max(1, rows / cols));
    (await backend().read(parameter.matrix)).forEach((value, at) => {
      expect(Math.abs(-value / scale - (gradient[at] ? 1 : 0))).toBeLessThan(gradient[at] ? 0.35 : 1e-6);
    });
  });
});
