import { Injectable } from '@nestjs/common';
import { TurnRunner } from '../../../adapter/turn-runner.js';
import { messageOf } from '../../../errors/errors.js';
import { Log } from '../../../logging/log.js';
import { ControlPlaneClient } from '../../../control-plane/control-plane-client.js';
import { ContainedProcesses } from '../../../process/contained-processes.js';
import { WorkspacePool } from '../../../workspace/workspace-pool.js';
import { BackOff } from '../../intake/back-off.js';
import type { Lease } from '../../session/lease.js';
import type { Attempt } from '../attempt.js';

const RETRY_SECONDS = 30;

/** Lets go of the claim and the copy. Nothing here rejects. */
@Injectable()
export class Release {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly pool: WorkspacePool,
    private readonly turns: TurnRunner,
    private readonly processes: ContainedProcesses,
    private readonly backOff: BackOff,
    private readonly log: Log,
  ) {}

  /**
   * The claim goes last, so that whoever takes the task next finds its commits saved and its copy unlocked.
   * `reason` is null when the server has released the claim itself.
   */
  async run(attempt: Attempt, reason: string | null): Promise<void> {
    attempt.enter('release');
    const { task, workspace, outcome, lease } = attempt;
    const succeeded = outcome === 'succeeded';
    lease.end();
    await Promise.all([
      workspace && this.letGo('copy', this.pool.release(workspace, succeeded ? 'succeeded' : 'kept')),
      this.letGo('temporary files', this.processes.privateFolders.release(task.publicId, succeeded)),
      attempt.services.release(),
      succeeded && this.letGo('inputs', this.turns.forget(task.publicId)),
    ]);
    if (reason !== null) await this.claim(attempt, reason);
  }

  async claim({ claim, lease }: { claim: { id: string }; lease: Lease }, reason: string): Promise<void> {
    lease.end();
    const releasing = this.client.claims.release(claim.id, { reason }, { retry: RETRY_SECONDS });
    await this.letGo(
      'claim',
      releasing.then((released) => this.backOff.noteRelease(released)),
    );
  }

  private async letGo(what: string, releasing: Promise<unknown>): Promise<void> {
    await releasing.catch((error: unknown) =>
      this.log.warn(`The ${what} could not be released`, { reason: messageOf(error) }),
    );
  }
}
