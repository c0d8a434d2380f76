/**
 * The twin: the same decoder in TensorFlow.js, with automatic gradients. It shares no kernel, layout or backward
 * pass with the engine, so it can check them, and it is the shortest way to read what they compute.
 */
import * as tf from '@tensorflow/tfjs';
import { range } from '../../trace/statistics';
import type { DecoderConfig } from '../config';
import type { Adapter } from '../lora';
import { ropeFrequencies } from '../rope';
import type { Tensors } from '../tensors';

let variableCount = 0;

export class Twin {
  private readonly variables = new Map<string, tf.Variable>();

  /** With an adapter only the adapter trains; without one, everything does. */
  constructor(
    private readonly config: DecoderConfig,
    tensors: Tensors,
    private readonly adapter?: Adapter,
  ) {
    for (const [name, { data, shape }] of [...tensors, ...(adapter?.tensors ?? [])]) {
      const trains = !adapter || adapter.tensors.has(name);
      const variable = tf.tidy(() => tf.variable(tf.tensor(data, shape), trains, `twin${variableCount++}`));
      this.variables.set(name, variable);
    }
  }

  get trainable(): [string, tf.Variable][] {
    return [...this.variables].filter(([, variable]) => variable.trainable);
  }

  /** Takes [batch, length] ids, and gives [batch, length − 1]: the log-probability of each token after the first. */
  logprobs(ids: readonly (readonly number[])[]): tf.Tensor {
    const { vocabulary, layers, tiedHead } = this.config;
    const inputs = tf.tensor1d(
      ids.flatMap((row) => row.slice(0, -1)),
      'int32',
    );
    const targets = tf.tensor1d(
      ids.flatMap((row) => row.slice(1)),
      'int32',
    );
    // A product with one-hot rows, because the gradient of `gather` has no kernel on the Wasm backend.
    const oneHot = (tokens: tf.Tensor): tf.Tensor => tf.cast(tf.oneHot(tokens, vocabulary), 'float32');

    let x = tf.matMul(oneHot(inputs), this.weight('model.embed_tokens'));
    for (const layer of range(layers).map((index) => `model.layers.${index}`)) {
      x = x.add(this.attention(this.norm(x, `${layer}.input_layernorm`), `${layer}.self_attn`, ids.length));
      x = x.add(this.mlp(this.norm(x, `${layer}.post_attention_layernorm`), `${layer}.mlp`));
    }
    const logits = this.linear(this.norm(x, 'model.norm'), tiedHead ? 'model.embed_tokens' : 'lm_head');
    return tf.logSoftmax(logits).mul(oneHot(targets)).sum(-1).reshape([ids.length, -1]);
  }

  /** The gradient of Σ weights·logprobs for every tensor that trains. `weights` is shaped like `logprobs(ids)`. */
  async gradients(ids: readonly (readonly number[])[], weights: number[][]): Promise<Tensors> {
    const loss = (): tf.Scalar => this.logprobs(ids).mul(tf.tensor2d(weights)).sum();
    const { value, grads } = tf.variableGrads(
      loss,
      this.trainable.map(([, variable]) => variable),
    );
    const gradients: Tensors = new Map();
    for (const [name, variable] of this.trainable) {
      gradients.set(name, {
        shape: variable.shape,
        data: (await grads[variable.name].data()) as Float32Array,
      });
    }
    tf.dispose([value, grads]);
    return gradients;
  }

  dispose(): void {
    for (const variable of this.variables.values()) variable.dispose();
  }

  private weight(module: string): tf.Tensor {
    return this.variables.get(`${module}.weight`)!;
  }

  private linear(x: tf.Tensor, module: string): tf.Tensor {
    const project = (input: tf.Tensor, name: string): tf.Tensor =>
      tf.matMul(input, this.weight(name), false, true);
    const bias = this.variables.get(`${module}.bias`);
    const scale = this.adapter?.scales.get(module);
    const y = bias ? project(x, module).add(bias) : project(x, module);
    return scale ? y.add(project(project(x, `${module}.lora_A`), `${module}.lora_B`).mul(scale)) : y;
  }

  private norm(x: tf.Tensor, module: string): tf.Tensor {
    return x.mul(x.square().mean(-1, true).add(this.config.normEpsilon).rsqrt()).mul(this.weight(module));
  }

  private mlp(x: tf.Tensor, module: string): tf.Tensor {
    const gate = this.linear(x, `${module}.gate_proj`);
    return this.linear(
      gate.mul(gate.sigmoid()).mul(this.linear(x, `${module}.up_proj`)),
      `${module}.down_proj`,
    );
  }

  /** `x` is [batch, heads, length, head size]. */
  private rotate(x: tf.Tensor): tf.Tensor {
    const angles = range(x.shape[2]!).map((position) =>
      ropeFrequencies(this.config).map((f) => position * f),
    );
    const [cos, sin] = [Math.cos, Math.sin].map((wave) => tf.tensor2d(angles.map((row) => row.map(wave))));
    const [low, high] = tf.split(x, 2, 3);
    return tf.concat([low.mul(cos).sub(high.mul(sin)), high.mul(cos).add(low.mul(sin))], 3);
  }

  private attention(x: tf.Tensor, module: string, batch: number): tf.Tensor {
    const { queryHeads, kvHeads, headSize, headNorm } = this.config;
    const length = x.shape[0] / batch;
    const heads = (name: string): tf.Tensor =>
      this.linear(x, `${module}.${name}_proj`).reshape([batch, length, -1, headSize]).transpose([0, 2, 1, 3]);
    const positioned = (name: string): tf.Tensor =>
      this.rotate(headNorm ? this.norm(heads(name), `${module}.${name}_norm`) : heads(name));

    // The query heads that share a KV head are stacked along the length, so that one product serves them all.
    const grouped = (t: tf.Tensor): tf.Tensor => t.reshape([batch * kvHeads, -1, headSize]);
    const scores = tf
      .matMul(grouped(positioned('q')), grouped(positioned('k')), false, true)
      .mul(headSize ** -0.5);
    const future = tf.tensor2d(
      range(length).map((query) => range(length).map((key) => (key > query ? -1e9 : 0))),
    );
    const weights = tf.softmax(scores.reshape([-1, length, length]).add(future)).reshape(scores.shape);
    const attended = tf.matMul(weights, grouped(heads('v'))).reshape([batch, queryHeads, length, headSize]);
    return this.linear(attended.transpose([0, 2, 1, 3]).reshape([batch * length, -1]), `${module}.o_proj`);
  }
}
