import { Injectable } from '@nestjs/common';

export interface WorkerContext {
  /** The runner's session, opened anew if it has lapsed. */
  sessionId(): string | Promise<string>;
  /** Whether a task is in work. Only a skill concurrency of 0 asks. */
  busy(): boolean;
}

@Injectable()
export class SkillWorkers {
  /** `skills.protocol.<name>` for each protocol served. Valid once the context is initialised. */
  capabilities(): string[] {
    return [];
  }

  start(_context: WorkerContext): void {}

  wake(): void {}

  /** Takes no further call, and resolves when those in flight have been reported. */
  async stop(): Promise<void> {}
}
