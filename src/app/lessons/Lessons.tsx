import type { ReactNode } from 'react';

export function Lessons(): ReactNode {
  return <main className="stage lessons-stage" />;
}
