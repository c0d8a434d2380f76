/** Our side runs in a worker, as it does in the app. */
import { expose } from 'comlink';
import { browserPlatform } from '../../src/app/worker/platform';
import type { BackendName } from '../../src/engine/backend';
import { crossEntropy } from '../../src/engine/crossEntropy';
import { Engine } from '../../src/engine/engine';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { chooseBackend } from '../../src/run/backends';
import { CONFIG, firstWeights, IDS, LEARNING_RATE, type Side } from './workload';

let step: Side['step'];

const ours = {
  async start(name: BackendName): Promise<string> {
    const { backend } = await chooseBackend(browserPlatform, name, CONFIG);
    const engine = await Engine.load(backend, CONFIG, sourceOf(firstWeights()));
    const weights = engine.fullCopy();
    const optimiser = engine.optimiser(weights);
    const batch = IDS.map(wholeSequence);
    step = async () => {
      const loss = await engine.forwardBackward(weights, batch, crossEntropy(batch));
      await optimiser.step(loss, { learningRate: LEARNING_RATE });
      await backend.read(weights.finalNorm.matrix);
      return loss;
    };
    return backend.description;
  },
  step: (): Promise<number> => step(),
};

export type Ours = typeof ours;

expose(ours);
