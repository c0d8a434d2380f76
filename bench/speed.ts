/** `npm run bench`: our engine beside its peers. */
import { benchmark } from './speed/command';
import { openChromium } from './speed/inChromium';

await benchmark(openChromium);
