import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Log } from '../../logging/log.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { TaskInput } from '../../protocol/artifacts.js';
import { RuntimeFiles, safeName } from '../runtime-files.js';
import type { BriefRequest } from '../turn-types.js';
import type { PlacedInput } from './briefing.js';

const KEY = /^[a-z0-9][a-z0-9_-]{0,55}$/;
const RETRY_SECONDS = 30;

/** Downloads a task's inputs to a folder outside its copy. A failed download is told to the agent, and fails nothing. */
@Injectable()
export class TaskInputs {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly files: RuntimeFiles,
    private readonly log: Log,
  ) {}

  async place(inputs: readonly TaskInput[], request: BriefRequest): Promise<PlacedInput[]> {
    const folder = this.files.inputsOf(request.task.publicId);
    if (inputs.length > 0) await this.files.remove(folder);
    const placed: PlacedInput[] = [];
    for (const input of inputs) {
      if (input.contentState !== 'stored') placed.push({ input });
      else if (!KEY.test(input.key)) placed.push({ input, problem: 'invalid_key' });
      else placed.push(await this.download(input, freePath(folder, input, placed), request));
    }
    return placed;
  }

  private async download(
    input: TaskInput,
    file: string,
    { task, signal }: BriefRequest,
  ): Promise<PlacedInput> {
    try {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      const expected = { forTask: task.id, sha256: input.sha256 };
      await this.client.artifacts.download(input.artifactId, file, expected, {
        signal,
        retry: RETRY_SECONDS,
      });
      return { input, file };
    } catch (err) {
      this.log.warn('An input could not be downloaded', { key: input.key, err });
      return { input, problem: (err as { code?: string }).code ?? 'download_failed' };
    }
  }
}

function freePath(
  folder: string,
  { key, name, artifactId }: TaskInput,
  placed: readonly PlacedInput[],
): string {
  const plain = join(folder, key, safeName(name));
  const taken = placed.some(({ file }) => file === plain);
  return taken ? join(folder, key, safeName(`${artifactId.slice(0, 8)}-${name}`)) : plain;
}
