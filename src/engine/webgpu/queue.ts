/** Keeps a device's work in order. It is sent as it gathers, so that the GPU runs while the host is still launching. */
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Refusal } from '../../trace/refusal';
import type { KernelTime } from '../accelerator';
import type { Backend } from '../backend';
import { BYTES, type Matrix } from '../matrix';
import { DISPATCHES_PER_SUBMIT, Encoder, type Dispatch } from './encoder';
import { MAP_READ, USAGE } from './flags';
import type { GpuStorage } from './pipelines';
import { split, type Launch } from './shader';
import { Stopwatch } from './stopwatch';

export interface Pace {
  /** How long one submit may keep the GPU busy. */
  submitMs?: number;
  /** Submits empty work while a read-back is awaited. Firefox otherwise looks at the GPU only every 100 ms. */
  nudges?: boolean;
}

/** A dispatch, or something that has to happen between two submits. */
type Command = Dispatch | (() => void);

/** Work is sent once this many commands wait. */
const ENOUGH_TO_SEND = 128;
/** A watchdog resets a GPU that is busy for about two seconds. */
const SUBMIT_MS = 50;
/** Timers are coarse, so shorter batches say nothing about the GPU's speed. */
const SHORTEST_TIMED_MS = 20;
/** The news that a device is lost can come a moment after the errors that the loss causes. */
const LOSS_NEWS_MS = 250;
const NUDGE_MS = 1;
/** For each owner. The number of live replies falls as they end, and each number has its recordings. */
const MOST_RECORDINGS = 64;

const bufferOf = (matrix: Matrix): GPUBuffer => (matrix.storage as GpuStorage).buffer;
const offsetOf = (matrix: Matrix): number => matrix.offset * BYTES[matrix.dtype];
const isReady = (command: Command): boolean => typeof command === 'function' || !!command.pipeline.ready;

export class Queue {
  private isLost = false;
  private commands: Command[] = [];
  private reads = 0;
  private readonly inTurn = pLimit(1);
  private failure?: Error;
  private readonly submitMs: number;
  /** Multiply-adds a submit. It starts at what a weak GPU manages, and follows the measured speed. */
  private submitCost: number;
  /** What has been sent since the last read. */
  private busy?: { since: number; cost: number };
  private staging?: GPUBuffer;
  private readonly encoder: Encoder;
  private recordings = new WeakMap<object, LRUCache<string, Dispatch[]>>();
  private recording?: Dispatch[];

  constructor(
    private readonly device: GPUDevice,
    private readonly pace: Pace,
  ) {
    this.submitMs = pace.submitMs ?? SUBMIT_MS;
    this.submitCost = 2e7 * this.submitMs;
    this.encoder = new Encoder(device);
    void device.lost.then(({ message }) => {
      this.isLost = true;
      this.failure = new Refusal(`the GPU device was lost (${message.trim().replace(/\.$/, '')}).`);
    });
    this.watchForErrors();
  }

  get fault(): Backend['fault'] {
    return this.failure && (this.isLost ? 'lost' : 'failed');
  }

  launch(launch: Launch): void {
    const dispatches = split(launch, this.submitCost).map((part) => this.encoder.prepare(part));
    this.recording?.push(...dispatches);
    this.enqueue(dispatches);
  }

  repeating(owner: object, key: string, launch: () => void): void {
    const known = this.recordings.get(owner) ?? new LRUCache({ max: MOST_RECORDINGS });
    const recorded = known.get(key);
    if (recorded) return this.enqueue(recorded);
    // If a buffer goes meanwhile, `known` is forgotten, and this recording with it.
    this.recordings.set(owner, known);
    this.recording = [];
    try {
      launch();
      known.set(key, this.recording);
    } finally {
      this.recording = undefined;
    }
  }

  forgetRecordings(): void {
    this.recordings = new WeakMap();
  }

  /** `data` may be sent later, so the caller must not change it. */
  write(matrix: Matrix, data: ArrayBufferView): void {
    if (this.recording) throw new Error('A write cannot be repeated.');
    const { buffer, byteOffset, byteLength } = data;
    this.inOrder(() =>
      this.device.queue.writeBuffer(bufferOf(matrix), offsetOf(matrix), buffer, byteOffset, byteLength),
    );
  }

  release({ buffer }: GpuStorage): void {
    this.forgetRecordings();
    this.encoder.pipelines.forgetBindGroups();
    this.inOrder(() => buffer.destroy());
  }

  read(matrix: Matrix): Promise<Float32Array> {
    const commands = this.commands.splice(0);
    this.reads++;
    return this.inTurn(() => this.runAndRead(commands, matrix))
      .catch(async (error: unknown) => {
        await Promise.race([this.device.lost, new Promise((resolve) => setTimeout(resolve, LOSS_NEWS_MS))]);
        throw this.failure ?? error;
      })
      .finally(() => this.reads--);
  }

  async profile(work: () => Promise<unknown>): Promise<KernelTime[] | undefined> {
    if (!this.device.features.has('timestamp-query')) return undefined;
    const stopwatch = (this.encoder.stopwatch = new Stopwatch(this.device, DISPATCHES_PER_SUBMIT));
    await work().finally(() => (this.encoder.stopwatch = undefined));
    return stopwatch.stop();
  }

  private enqueue(dispatches: Dispatch[]): void {
    const { commands } = this;
    for (const dispatch of dispatches) commands.push(dispatch);
    if (commands.length >= ENOUGH_TO_SEND && this.reads === 0 && commands.every(isReady))
      this.send(commands.splice(0));
  }

  /** With nothing pending it happens at once, so weights being loaded never pile up on the host. */
  private inOrder(action: () => void): void {
    if (this.commands.length === 0 && this.reads === 0) action();
    else this.commands.push(action);
  }

  private send(commands: Command[]): void {
    const busy = (this.busy ??= { since: performance.now(), cost: 0 });
    let [batch, cost] = [[] as Dispatch[], 0];
    const submit = (): void => {
      if (batch.length) this.encoder.submit(batch);
      busy.cost += cost;
      [batch, cost] = [[], 0];
    };
    for (const command of commands) {
      if (typeof command === 'function') {
        submit();
        command();
        continue;
      }
      if (batch.length === DISPATCHES_PER_SUBMIT || cost + command.cost > this.submitCost) submit();
      batch.push(command);
      cost += command.cost;
    }
    submit();
  }

  private async runAndRead(commands: Command[], matrix: Matrix): Promise<Float32Array> {
    for (const command of commands) {
      if (isReady(command)) continue;
      await (command as Dispatch).pipeline.compiled;
      // The wait says nothing about the GPU's speed.
      this.busy = undefined;
    }
    this.send(commands);
    const { since, cost } = this.busy!;
    this.busy = undefined;
    const values = await this.readBack(matrix);
    const elapsed = performance.now() - since;
    if (elapsed > SHORTEST_TIMED_MS) this.submitCost = this.submitMs * Math.max(2e6, cost / elapsed);
    return values;
  }

  private async readBack(matrix: Matrix): Promise<Float32Array> {
    const { device } = this;
    const bytes = 4 * matrix.rows * matrix.cols;
    if (!this.staging || this.staging.size < bytes) {
      this.staging?.destroy();
      const size = 2 ** Math.ceil(Math.log2(Math.max(bytes, 2 ** 18)));
      this.staging = device.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyTo });
    }
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(bufferOf(matrix), offsetOf(matrix), this.staging, 0, bytes);
    device.queue.submit([encoder.finish()]);

    const checks = [device.popErrorScope(), device.popErrorScope()] as const;
    this.watchForErrors();
    const [mapped, ...errors] = await Promise.allSettled([
      this.nudging(this.staging.mapAsync(MAP_READ, 0, bytes)),
      ...checks,
    ]);
    const [memory, invalid] = errors.map((error) => error.status === 'fulfilled' && error.value);
    if (memory)
      this.failure ??= new Refusal(
        'the GPU ran out of memory. Lower the memory budget, or use a smaller model.',
      );
    if (invalid) this.failure ??= new Error(`WebGPU refused a command: ${invalid.message}`);
    if (this.failure) throw this.failure;
    if (mapped.status === 'rejected') throw mapped.reason;

    const values = new Float32Array(this.staging.getMappedRange(0, bytes).slice(0));
    this.staging.unmap();
    return values;
  }

  private nudging(mapping: Promise<undefined>): Promise<undefined> {
    if (!this.pace.nudges) return mapping;
    const { device } = this;
    const timer = setInterval(() => device.queue.submit([device.createCommandEncoder().finish()]), NUDGE_MS);
    return mapping.finally(() => clearInterval(timer));
  }

  /** The scopes stay open from one read to the next, so no failure can pass as a result of zeros. */
  private watchForErrors(): void {
    this.device.pushErrorScope('validation');
    this.device.pushErrorScope('out-of-memory');
  }
}
