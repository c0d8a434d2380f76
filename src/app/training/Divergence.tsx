import type { ReactNode } from 'react';
import { useBatchCurve } from '../state/batches';
import { thousandths } from '../ui/format';
import { Chart } from './Chart';

export function Divergence(): ReactNode {
  const curve = useBatchCurve();
  return (
    <Chart
      title="Divergence from the teacher"
      help="The KL from the taught roles to the teacher, in nats a token. It begins when distillation does."
      series={[{ points: curve(({ divergence, team }) => divergence ?? team?.divergence) }]}
      format={thousandths}
    />
  );
}
