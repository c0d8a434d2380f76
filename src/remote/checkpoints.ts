/** Deletes a checkpoint from the server when nothing needs it any more. Only those made here are ever deleted. */
import type { TinkerClient } from './client';

/** Its path on the server. Null is an adapter as it starts, which its seed gives again. */
export type Checkpoint = string | null;

export class Checkpoints {
  private readonly holders = new Map<Checkpoint, number>();

  constructor(private readonly client: TinkerClient) {}

  /** Its maker holds it. */
  add(path: string): void {
    this.holders.set(path, 1);
  }

  hold(path: Checkpoint): void {
    if (this.holders.has(path)) this.holders.set(path, this.holders.get(path)! + 1);
  }

  /** For one that a run file names. The file may be copied, so it is never known to be gone. */
  keep(path: Checkpoint): void {
    this.holders.delete(path);
  }

  async drop(path: Checkpoint): Promise<void> {
    const count = this.holders.get(path);
    if (count === undefined) return;
    if (count > 1) return void this.holders.set(path, count - 1);
    this.holders.delete(path);
    await this.client.tell(path!.replace(/^tinker:\/\/([^/]+)\//, 'training_runs/$1/checkpoints/'));
  }

  async dropAll(): Promise<void> {
    const paths = [...this.holders.keys()];
    for (const path of paths) this.holders.set(path, 1);
    await Promise.all(paths.map((path) => this.drop(path)));
  }
}
