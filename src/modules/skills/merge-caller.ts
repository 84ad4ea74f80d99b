import { Injectable } from '@nestjs/common';
import { type SkillCaller, SkillFailure, type SkillResult } from '../adapter/api/skill-protocol.js';
import { RunnerPaths } from '../config/folders.js';
import { MERGE_ENTRYPOINTS } from '../config/merge-skill.js';
import type { PoolConfig } from '../config/profile.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../control-plane/errors.js';
import { MergeError } from '../publish/merge/merge-error.js';
import { type CheckMerged, MergeSkill } from '../publish/merge/merge-skill.js';
import { combined, originIn, UNKNOWN_ORIGIN } from '../publish/merge/task-origin.js';
import type { TaskOrigin } from '../workspace/task-origins.js';
import type { MergeCall } from './call-deadline.js';
import { MergeChecks } from './merge-checks.js';

/** The merge runs in the daemon, because it needs the mirrors and the forge's credentials. */
@Injectable()
export class MergeCaller {
  constructor(
    private readonly skill: MergeSkill,
    private readonly checks: MergeChecks,
    private readonly paths: RunnerPaths,
    private readonly client: ControlPlaneClient,
  ) {}

  /** The local skills, and the merge if the runner has a repository. */
  addTo(local: SkillCaller): SkillCaller {
    const { pool } = this.paths;
    if (!pool) return local;
    return {
      entrypoints: [...new Set([...(local.entrypoints ?? []), ...MERGE_ENTRYPOINTS])],
      call: (call) =>
        MERGE_ENTRYPOINTS.includes(call.entrypoint) ? this.merge(call, pool) : local.call(call),
    };
  }

  private async merge({ inputs, signal, checks }: MergeCall, pool: PoolConfig): Promise<SkillResult> {
    const check: CheckMerged | undefined =
      checks &&
      ((result) =>
        checks.deadline.apart(() => this.checks.run({ ...result, pool, signal }, checks.approved)));
    try {
      return {
        output: await this.skill.merge(inputs, pool.repositories, signal, (id) => this.originOf(id), check),
      };
    } catch (error) {
      throw error instanceof MergeError ? new SkillFailure(error.code, error.message, error) : error;
    }
  }

  /** A runner that serves only skills may have no right to read tasks. */
  private async originOf(publicId: string): Promise<TaskOrigin> {
    try {
      const { id: taskId } = await this.client.tasks.get(publicId);
      const { items } = await this.client.artifacts.list({ taskId, type: 'commit', limit: 200 });
      return combined(items.map(({ metadata }) => originIn(metadata)));
    } catch (error) {
      if (!(error instanceof ControlPlaneError)) throw error;
      if (error.transient) throw new SkillFailure(error.code, error.message, { retryable: true });
      return UNKNOWN_ORIGIN;
    }
  }
}
