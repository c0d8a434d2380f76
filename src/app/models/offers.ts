/** The short list of models, each in the most exact form that a memory budget has room to train. */
import type { DecoderConfig } from '../../engine/config';
import { onEveryProjection } from '../../engine/lora';
import { planMemory } from '../../engine/memoryPlan';
import { BITS, withBits, type Bits } from '../../models/names';
import { leastBytes } from '../../models/quantise';
import * as shapes from '../../models/shapes';
import { GB } from '../../trace/units';

const STARTER = 'HuggingFaceTB/SmolLM2-135M-Instruct';

/** The recipe that a model's line recommends. */
export const recipeToStart = (name?: string): string | undefined =>
  name === STARTER ? 'tool-choice' : undefined;

/** The downloads, in GB, are a guide before anything is asked of the Hub. A download shows its true size. */
const SHORT_LIST: [repository: string, config: DecoderConfig, download: number, about: string][] = [
  [STARTER, shapes.SMOLLM2_135M, 0.27, 'The one to start with. It learns Tool choice with no GPU.'],
  ['HuggingFaceTB/SmolLM2-360M-Instruct', shapes.SMOLLM2_360M, 0.73, 'Slow without a GPU.'],
  ['Qwen/Qwen3-0.6B', shapes.QWEN3_06B, 1.5, 'Needs a GPU.'],
  ['Qwen/Qwen3.5-0.8B', shapes.QWEN35_08B, 1.8, 'Needs a GPU.'],
  ['Qwen/Qwen3-1.7B', shapes.QWEN3_17B, 4.1, 'Needs a GPU.'],
  ['Qwen/Qwen3.5-2B', shapes.QWEN35_2B, 4.6, 'Needs a GPU.'],
  ['Qwen/Qwen3-4B', shapes.QWEN3_4B, 8, 'Needs a GPU.'],
  ['Qwen/Qwen3.5-4B', shapes.QWEN35_4B, 9.3, 'Needs a GPU.'],
];

export interface Offer {
  repository: string;
  /** The repository, with its bits if it needs quantising. */
  name: string;
  about: string;
  download: number;
  bits?: Bits;
  memory: number;
  fits: boolean;
}

/** The least memory, beside the weights, in which a LoRA of rank 16 trains on sessions of 1,024 tokens. */
function roomToTrain(config: DecoderConfig): number {
  const [weightBytes, adapter] = [leastBytes(config), onEveryProjection(config, 16, 32)];
  const workload = { config, weightBytes, adapter, learners: 1, spares: 1, sequences: 1, longest: 1024 };
  // No plan fits in the weights' own room, so this gives the smallest.
  return planMemory(workload, weightBytes).bytes - weightBytes;
}

/** From the smallest model. One that cannot fit is given at its fewest bits. */
export function offersWithin(budgetGB: number): Offer[] {
  return SHORT_LIST.map(([repository, config, download, about]) => {
    const room = roomToTrain(config);
    const forms = [undefined, ...BITS].map((bits) => {
      const memory = room + leastBytes(config, bits);
      return { bits, memory, fits: memory <= budgetGB * GB };
    });
    const form = forms.find(({ fits }) => fits) ?? forms.at(-1)!;
    return { repository, name: withBits(repository, form.bits), about, download: download * GB, ...form };
  });
}
