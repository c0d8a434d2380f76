import { benchmark } from '../speed/command';

await benchmark();
