import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { readAgentFile } from './agent-files.js';

const READ_BYTES = 256 * 1024;
const NO_REASON = 'The agent gave no reason.';

/** How an agent says that it needs a person: through a tool, or by creating a file. */
export class BlockedSignal {
  readonly file: string;
  private told: string | undefined;

  constructor(private readonly scratch: string) {
    this.file = join(scratch, 'blocked');
  }

  raise(reason: string): void {
    this.told = reason.trim() || NO_REASON;
  }

  /** Not yet redacted. That the file exists is enough. */
  async reason(): Promise<string | undefined> {
    if (this.told ?? !lstatSync(this.file, { throwIfNoEntry: false })) return this.told;
    const read = await readAgentFile(this.file, [this.scratch], READ_BYTES).catch(() => null);
    return read?.content.toString().trim() || NO_REASON;
  }
}
