// Runs one TypeScript file of this project under Node: `node scripts/run.js bench/learning.ts`.
import { importBundled } from './bundle.js';

const [entry] = process.argv.splice(2, 1);
await importBundled(entry);
