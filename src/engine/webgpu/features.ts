/** What is asked of an adapter. Nothing here is needed: the kernels also run on a device with the defaults alone. */
import type { Fragment, Offers } from './variants';

const MATRICES = 'chromium-experimental-subgroup-matrix';
/** Kernels index in 32 bits, and some drivers fail well before the limit that they state. */
const MOST_BINDING_BYTES = 2 ** 30;
/** What the product in subgroup matrices needs. */
const MATRIX_LIMITS = { maxComputeWorkgroupStorageSize: 32_768 };

interface MatrixConfig extends Record<'M' | 'N' | 'K', number> {
  componentType: string;
  resultComponentType: string;
}

export interface Wishes {
  /** Keeps to the default limits. */
  isModest?: boolean;
  /** They are experimental in WebGPU. */
  subgroupMatrices?: boolean;
}

export function describeAdapter(info: GPUAdapterInfo): { name: string; software: boolean } {
  const name =
    info.description || [info.vendor, info.architecture].filter(Boolean).join(' ') || 'an unnamed adapter';
  return { name, software: info.isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(name) };
}

function fragmentOf({ features, limits, info }: GPUAdapter): Fragment | undefined {
  const { subgroupMatrixConfigs = [], subgroupMaxSize: threads = 128 } = info as GPUAdapterInfo & {
    subgroupMatrixConfigs?: Iterable<MatrixConfig>;
  };
  const hasRoom = Object.entries(MATRIX_LIMITS).every(
    ([name, least]) => limits[name as keyof typeof MATRIX_LIMITS] >= least,
  );
  if (![MATRICES, 'shader-f16', 'subgroups'].every((name) => features.has(name)) || !hasRoom || threads > 64)
    return undefined;
  const [best] = [...subgroupMatrixConfigs]
    .filter(
      ({ componentType, resultComponentType }) => componentType === 'f16' && resultComponentType === 'f32',
    )
    .filter(({ M, N, K }) => [M, N, K].every((side) => side === 8 || side === 16))
    .sort((a, b) => b.M * b.N * b.K - a.M * a.N * a.K);
  return best && { rows: best.M, columns: best.N, depth: best.K, threads };
}

export async function openDevice(
  adapter: GPUAdapter,
  wishes: Wishes,
): Promise<{ device: GPUDevice; offers: Offers }> {
  const { features, limits } = adapter;
  const fragment = wishes.subgroupMatrices ? fragmentOf(adapter) : undefined;
  const wanted = ['subgroups', 'timestamp-query', ...(fragment ? [MATRICES, 'shader-f16'] : [])];
  const largest = Math.min(MOST_BINDING_BYTES, limits.maxStorageBufferBindingSize, limits.maxBufferSize);
  const device = await adapter.requestDevice({
    requiredFeatures: wanted.filter((name) => features.has(name)) as GPUFeatureName[],
    requiredLimits: {
      ...(!wishes.isModest && { maxStorageBufferBindingSize: largest, maxBufferSize: largest }),
      ...(fragment && MATRIX_LIMITS),
    },
  });
  return { device, offers: { subgroups: features.has('subgroups'), fragment } };
}
