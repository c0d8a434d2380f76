/** In a workbench's place, for a model on the remote engine. */
import { blobFolder } from '../../io/folder';
import { openTextModel, type TextModel } from '../../models/model';
import type { RemoteEngine } from '../../remote/engine';
import type { RunSpec } from '../../run/spec';
import { hasOutsideTeacher } from '../../run/teacher';
import { Refusal } from '../../trace/refusal';
import type { FolderFiles } from './source';
import type { Bench, Device } from './workbench';

export class RemoteBench implements Bench {
  readonly device: Device;
  private engine?: RemoteEngine;
  private tell?: (activity?: string) => void;

  private constructor(
    readonly siteAddress: string,
    private readonly model: TextModel,
    private readonly servedAs: string,
  ) {
    this.device = { backend: 'remote', description: servedAs, reason: 'The model is on a server.' };
  }

  static async open(siteAddress: string, { name, files, servedAs }: FolderFiles): Promise<RemoteBench> {
    return new RemoteBench(siteAddress, await openTextModel(blobFolder(name, files)), servedAs!);
  }

  nameOf = (): string => this.model.path;

  modelFor = async (): Promise<TextModel> => this.model;

  async teacherFor(_student: TextModel, spec: RunSpec): Promise<{ spec: RunSpec }> {
    if (hasOutsideTeacher(spec))
      throw new Refusal(
        'on a remote engine, the page can only train a teacher. Name another on the command line.',
      );
    return { spec };
  }

  async engineFor(
    _model: TextModel,
    _spec: RunSpec,
    tell: (activity?: string) => void,
  ): Promise<RemoteEngine> {
    this.tell = tell;
    const { RemoteEngine, relayedClient } = await import('./relayedEngine');
    const client = relayedClient(this.siteAddress, (message) => this.tell!(message));
    return (this.engine ??= await RemoteEngine.connect(client, this.servedAs, this.model.config));
  }
}
