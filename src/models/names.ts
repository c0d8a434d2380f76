/** A model's name says where its weights are, and after a colon may say how they are quantised. */
import { HUB_NAME } from './hub';

export const BITS = [8, 4] as const;
export type Bits = (typeof BITS)[number];

export interface ModelName {
  /** A path, or a repository on the Hub. */
  source: string;
  /** From `:4-bit`: it is quantised as it loads. */
  bits?: Bits;
  /** From `owner/name:Q4_K_M`: which of the repository's GGUF files it is. */
  variant?: string;
}

export function parseModelName(name: string): ModelName {
  const [, rest = name, bits] = /^(.+):([48])-bit$/.exec(name) ?? [];
  const [, repository, variant] = /^([^:]+):(\w[\w.-]*)$/.exec(rest) ?? [];
  const isVariant = variant !== undefined && HUB_NAME.test(repository);
  return {
    source: isVariant ? repository : rest,
    ...(isVariant && { variant }),
    ...(bits && { bits: Number(bits) as Bits }),
  };
}

export function withBits(name: string, bits: Bits | undefined): string {
  const plain = name.replace(/:[48]-bit$/, '');
  return bits ? `${plain}:${bits}-bit` : plain;
}

export const isOnHub = (name: string): boolean => HUB_NAME.test(parseModelName(name).source);
