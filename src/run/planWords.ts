import type { MemoryParts, MemoryPlan } from '../engine/memoryPlan';

export const MEMORY_PARTS: { part: keyof MemoryParts; label: string }[] = [
  { part: 'weights', label: 'Frozen model' },
  { part: 'training', label: 'Trained weights, optimiser' },
  { part: 'cache', label: 'KV cache' },
  { part: 'activations', label: 'Activations' },
];

export function batchingInWords({ budget: { passTokens, recompute }, parts }: MemoryPlan): string {
  const batches = `Micro-batches of ${passTokens.toLocaleString('en')} tokens`;
  // Where no weights train there is no backward pass, and so nothing to recompute.
  if (parts.training === 0) return `${batches}, forward only.`;
  return `${batches}, ${recompute ? 'with' : 'without'} recomputation.`;
}
