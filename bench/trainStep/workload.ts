/** The same work for every side: forward, backward and an Adam step on a 0.92M-parameter Qwen3 decoder. */
import type { DecoderConfig } from '../../src/engine/config';
import type { Tensors } from '../../src/engine/tensors';
import { TRIAL_CONFIGS } from '../../src/engine/trial';
import { randomTensors } from '../../src/engine/weights';
import { Random } from '../../src/trace/random';
import { range } from '../../src/trace/statistics';

export const CONFIG: DecoderConfig = {
  ...TRIAL_CONFIGS.Qwen3,
  ...{ layers: 4, width: 128, queryHeads: 4, kvHeads: 4, headSize: 32, mlpWidth: 384, vocabulary: 512 },
};
const [BATCH, LENGTH] = [8, 128];
export const TOKENS = BATCH * LENGTH;
export const LEARNING_RATE = 1e-3;

const random = new Random(['bench']);
/** One more id than tokens, since the last is only predicted. */
export const IDS = range(BATCH).map(() =>
  range(LENGTH + 1).map(() => random.integer(0, CONFIG.vocabulary - 1)),
);

export const firstWeights = (): Tensors => randomTensors(CONFIG, ['bench'], 0.02);

export interface Side {
  description: string;
  /** Takes one step, waits until the device has finished it, and returns the loss before it. */
  step(): Promise<number>;
}
