import { Injectable } from '@nestjs/common';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { CodedError } from '../errors/errors.js';
import type { Task } from '../protocol/tasks.js';
import { BackOff } from './intake/back-off.js';
import { Capability } from './intake/capability.js';
import { Recovery } from './recovery.js';
import { ActiveRuns } from './run/active-runs.js';
import type { Attempt } from './run/attempt.js';
import { RunnerSession } from './session/runner-session.js';

export interface AttemptRequest {
  readonly publicId: string | undefined;
  readonly reserve: () => Promise<Task>;
  readonly follow: (attempt: Attempt) => void;
}

/** Makes one attempt at one task, whatever its history, and reads no queue. */
@Injectable()
export class SingleAttempt {
  constructor(
    private readonly recovery: Recovery,
    private readonly capability: Capability,
    private readonly backOff: BackOff,
    private readonly runs: ActiveRuns,
    private readonly session: RunnerSession,
    private readonly client: ControlPlaneClient,
  ) {}

  async make({ publicId, reserve, follow }: AttemptRequest): Promise<Attempt> {
    try {
      await this.recovery.once((task) => task.publicId === publicId);
      const obstacle = await this.capability.refresh();
      if (obstacle) throw new CodedError('not_ready', obstacle);
      const task = await reserve();
      const [type, history] = await Promise.all([
        this.client.taskTypes.get(task.typeId),
        this.backOff.historyOf(task),
      ]);
      const owed = this.backOff.isOwedElsewhere(task, history) ? null : history.owed;
      this.runs.on('started', follow);
      const { attempt, finished } = await this.runs.start({ task, type, history: { ...history, owed } });
      await finished;
      return attempt;
    } finally {
      await this.session.close();
    }
  }
}
