import type { ReactNode } from 'react';
import { BenchmarkPanel } from '../speed/BenchmarkPanel';
import { ProfilePanel } from '../speed/ProfilePanel';

export function Performance(): ReactNode {
  return (
    <main className="stage speed-stage">
      <ProfilePanel />
      <BenchmarkPanel />
    </main>
  );
}
