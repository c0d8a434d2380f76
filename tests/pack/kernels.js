// The tests of `npm run test:kernels` that depend on the device.
import '../support/seeds';
import '../engine/kernels.test';
import '../engine/hardwareKernels.test';
import '../engine/pytorch.test';
import '../engine/sampler.test';
import '../engine/sharing.test';
import '../engine/masks.test';
import '../engine/training.test';
import '../engine/largeVocabulary.test';
import '../engine/deltaNet.test';
import '../engine/quantised.test';
