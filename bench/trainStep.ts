/** `npm run bench`: one training step, ours beside TensorFlow.js, in one run of Chromium. */
import { parseArgs } from 'node:util';
import { launchChrome } from '../scripts/chrome';
import { serveSite } from '../scripts/site';
import type { Timing } from './trainStep/page';

const LOSS_TOLERANCE = 1e-3;
const PLANS = [
  { backend: 'wasm', warmUp: 3, rounds: 9 },
  { backend: 'webgpu', warmUp: 1, rounds: 3 },
] as const;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

function row({ description, tokensPerSecond: rates }: Timing): string {
  const spread = `(${Math.min(...rates).toFixed(0)} to ${Math.max(...rates).toFixed(0)})`;
  return `  ${median(rates).toFixed(0).padStart(7)} tokens/s ${spread.padEnd(18)} ${description}`;
}

const { json } = parseArgs({ options: { json: { type: 'boolean' } } }).values;
const site = await serveSite('bench/trainStep/index.html');
const browser = await launchChrome();
try {
  const page = await browser.newPage();
  const crashed = new Promise<never>((_, reject) => page.on('pageerror', reject));
  await page.goto(site.address);
  if (!json)
    console.log(`One training step of a 0.92M decoder on 8 × 128 tokens, Chromium ${browser.version()}`);
  for (const plan of PLANS) {
    const compared = page.evaluate((p) => compareTrainStep(p.backend, p.warmUp, p.rounds), plan);
    const [ours, tfjs] = await Promise.race([compared, crashed]);
    const lossGap = Math.max(...ours.losses.map((loss, step) => Math.abs(loss - tfjs.losses[step])));
    if (!(lossGap < LOSS_TOLERANCE))
      throw new Error(`The two sides did different work: ${ours.losses} against ${tfjs.losses}.`);
    const [ourRate, peerRate] = [ours, tfjs].map(({ tokensPerSecond }) => median(tokensPerSecond));
    const ratio = ourRate / peerRate;
    const record = {
      case: 'train-step',
      backend: plan.backend,
      peer: 'tfjs',
      ratio,
      ours: ourRate,
      theirs: peerRate,
      lossGap,
    };
    const heading = `\n${plan.backend}: ${ratio.toFixed(1)}×, with losses within ${lossGap.toExponential(0)}`;
    console.log(json ? JSON.stringify(record) : [heading, row(ours), row(tfjs)].join('\n'));
  }
} finally {
  await browser.close();
  await site.close();
}
