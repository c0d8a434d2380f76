import type { ReactNode } from 'react';
import { OverloadPanel } from '../combee/OverloadPanel';
import { RivalPanel } from '../combee/RivalPanel';

export function Experiments(): ReactNode {
  return (
    <main className="stage experiments-stage">
      <OverloadPanel />
      <RivalPanel />
    </main>
  );
}
