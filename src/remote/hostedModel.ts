/** One LoRA model in a server's memory, with a session that keeps it there. A restart of the server ends it. */
import { z } from 'zod';
import { version } from '../../package.json';
import type { StepOptions } from '../engine/adamw';
import { json, unread, type TinkerClient } from './client';
import { decodePass, encodePass, type Pass, type PassResult } from './wire';

export interface LoraShape {
  baseModel: string;
  rank: number;
  seed: number;
}

/** What one optimiser step is made of. */
export interface Update {
  passes: Pass[];
  options: StepOptions;
}

const HEARTBEAT_MS = 20_000;
/** The API's own default. SkyRL's JAX backend holds it in bf16, where the local 0.999 is 1 and every weight becomes NaN. */
const BETA2 = 0.95;

const savedSchema = z.object({ path: z.string() });
const steppedSchema = z.object({ metrics: z.record(z.string(), z.number().nullable()).nullish() });

export class HostedModel {
  /** Numbers its requests. The server applies each number once, however often it is sent. */
  private seq = 0;
  private samplers = 0;
  private sampler?: Promise<string>;
  private samplerName?: string;
  private readonly heartbeat: ReturnType<typeof setInterval>;

  private constructor(
    private readonly client: TinkerClient,
    session: object,
    private readonly id: string,
  ) {
    this.heartbeat = setInterval(() => void client.tell('session_heartbeat', session), HEARTBEAT_MS);
    // In Node it must not keep the process alive.
    this.heartbeat.unref?.();
  }

  static async create(client: TinkerClient, { baseModel, rank, seed }: LoraShape): Promise<HostedModel> {
    const about = { tags: ['tessera'], user_metadata: {}, sdk_version: `tessera-${version}` };
    const session = await client.call('create_session', about, json(z.object({ session_id: z.string() })));
    const lora = { rank, seed, train_unembed: false };
    const wanted = { ...session, model_seq_id: 0, base_model: baseModel, lora_config: lora };
    const created = await client.queue('create_model', wanted, json(z.object({ model_id: z.string() })));
    return new HostedModel(client, session, created.model_id);
  }

  /** A server allows it only before any other request. */
  load(path: string, withOptimiser: boolean): Promise<void> {
    return this.client.queue('load_weights', this.next({ path, optimizer: withOptimiser }), unread);
  }

  /** Returns the path of a checkpoint with the weights and the optimiser's state. */
  async save(): Promise<string> {
    const request = this.next({ path: `tessera-${this.seq}` });
    return (await this.client.queue('save_weights', request, json(savedSchema))).path;
  }

  run(passes: Pass[]): Promise<PassResult[]> {
    return Promise.all(
      passes.map((pass) =>
        this.client.queue('forward_backward', encodePass(this.id, ++this.seq, pass), decodePass),
      ),
    );
  }

  /** Returns the gradient's length, if the server tells it. */
  async apply({ passes, options }: Update): Promise<number | null> {
    const { learningRate, weightDecay = 0, maxGradientNorm = 0, beta1 = 0.9, beta2 = BETA2 } = options;
    await this.run(passes);
    this.sampler = undefined;
    const adam = {
      ...{ learning_rate: learningRate, beta1, beta2, eps: 1e-8 },
      ...{ weight_decay: weightDecay, grad_clip_norm: maxGradientNorm },
    };
    const { metrics } = await this.client.queue(
      'optim_step',
      this.next({ adam_params: adam }),
      json(steppedSchema),
    );
    return Object.entries(metrics ?? {}).find(([name]) => name.includes('grad_norm'))?.[1] ?? null;
  }

  /** The session in which to sample from the weights as they are now. */
  samplingSession(): Promise<string> {
    return (this.sampler ??= this.publish());
  }

  /** The weights as a PEFT adapter, in a tar file that may be compressed. */
  async archive(): Promise<Uint8Array> {
    const name = `tessera-export-${this.seq}`;
    await this.client.queue('save_weights_for_sampler', this.next({ path: name }), unread);
    const bytes = await this.client.download(`training_runs/${this.id}/checkpoints/${name}/archive`);
    await this.deleteSampler(name);
    return bytes;
  }

  async unload(): Promise<void> {
    clearInterval(this.heartbeat);
    await Promise.all([
      this.deleteSampler(this.samplerName),
      this.client.tell('unload_model', { model_id: this.id }),
    ]);
  }

  private async publish(): Promise<string> {
    const request = this.next({ sampling_session_seq_id: this.samplers });
    const reader = json(z.object({ sampling_session_id: z.string() }));
    const published = await this.client.queue('save_weights_for_sampler', request, reader);
    void this.deleteSampler(this.samplerName);
    // SkyRL writes a file for each, under this name, and never deletes one.
    this.samplerName = `ss${this.samplers++}_seq${request.seq_id}`;
    return published.sampling_session_id;
  }

  private async deleteSampler(name?: string): Promise<void> {
    if (name) await this.client.tell(`training_runs/${this.id}/checkpoints/sampler_weights/${name}`);
  }

  private next(fields: object): { model_id: string; seq_id: number } {
    return { ...fields, model_id: this.id, seq_id: ++this.seq };
  }
}
