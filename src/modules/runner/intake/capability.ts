import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { SKILLS_ONLY } from '../../adapter/plugin-registry.js';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Profile } from '../../config/profile.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound, reactionTo } from '../../control-plane/errors.js';
import type { TaskType } from '../../protocol/task-types.js';
import type { Task } from '../../protocol/tasks.js';
import type { TaskStanding } from '../../protocol/team.js';
import { RunnerPool } from '../runner-pool.js';
import { SkillTasks } from '../../skills/skill-tasks.js';
import { WorkReadiness } from '../status/work-readiness.js';

const UNREADABLE_MS = 60_000;

/** Decides whether this runner, as it stands, can do a task. */
@Injectable()
export class Capability {
  private readonly unreadableUntil = new Map<string, number>();
  /** The version at which each task was found to need the agent. */
  private readonly needingAgent = new LRUCache<string, number>({ max: 20_000 });
  private obstacle: string | null = null;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly profile: Profile,
    private readonly skills: SkillTasks,
    private readonly pool: RunnerPool,
    private readonly host: WorkReadiness,
    private readonly log: Log,
  ) {}

  /** The task's type; null when the task is to be left alone. */
  async typeIfAble(task: Task): Promise<TaskType | null> {
    const type = await this.typeOf(task);
    if (!type) return null;
    if (type.execution) return (await this.skills.canExecute(type)) ? type : null;
    if (this.profile.executor.kind === SKILLS_ONLY) return null;
    return this.obstacle === null || (await this.canDoWithoutAgent(task)) ? type : null;
  }

  /** Looks at the host anew, and answers why no coding task can be taken, if so. */
  async refresh(): Promise<string | null> {
    await Promise.all([this.pool.makeRoom(), this.host.refresh()]);
    const obstacle = this.host.obstacle();
    if (obstacle && obstacle !== this.obstacle)
      this.log.warn('No coding task is taken for now', { cause: obstacle });
    if (!obstacle && this.obstacle) this.log.info('Coding tasks are taken again');
    return (this.obstacle = obstacle);
  }

  /** Only the built-in server can tell. */
  private async canDoWithoutAgent({ id, version }: Task): Promise<boolean> {
    if (this.host.obstacle({ withAgent: false }) || this.needingAgent.get(id) === version) return false;
    const standing = await this.client
      .ext<TaskStanding>('GET', `/tasks/${id}/standing`, undefined, { retry: false })
      .catch(ifNotFound);
    if (standing?.needsAgent === false) return true;
    this.needingAgent.set(id, version);
    return false;
  }

  /** A type that cannot be read may be one that a skill executes, which no agent must get. */
  private async typeOf({ typeId, typeKey }: Task): Promise<TaskType | null> {
    if (Date.now() < (this.unreadableUntil.get(typeId) ?? 0)) return null;
    try {
      return await this.client.taskTypes.get(typeId, { retry: false });
    } catch (error) {
      if (reactionTo(error) === 'try_later') throw error;
      this.log.warn('A task type cannot be read, so its tasks are left alone', {
        type: typeKey,
        reason: messageOf(error),
      });
      this.unreadableUntil.set(typeId, Date.now() + UNREADABLE_MS);
      return null;
    }
  }
}
