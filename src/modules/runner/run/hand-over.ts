import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { BackOff } from '../intake/back-off.js';
import type { Attempt } from './attempt.js';
import { RunPosts } from './run-posts.js';

const TRIES = 3;

/** Gives a task to a person: moves it to its blocked status, and says why in a comment. */
@Injectable()
export class HandOver {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly posts: RunPosts,
    private readonly backOff: BackOff,
    private readonly log: Log,
  ) {}

  async toPerson(attempt: Attempt, comment: string): Promise<void> {
    try {
      if (!(await this.block(attempt, TRIES))) return;
    } catch (error) {
      this.backOff.noteNotBlocked(attempt.run.id);
      this.log.warn('The task could not be blocked', { reason: messageOf(error) });
    }
    await this.posts.comment(attempt, comment);
  }

  /** Answers false for a task that has ended meanwhile. One with no blocked status goes back to the queue. */
  private async block(attempt: Attempt, tries: number): Promise<boolean> {
    const { tasks } = this.client;
    const { id } = attempt.task;
    const options = { signal: attempt.lease.signal };
    const [task, { targets }] = await Promise.all([tasks.get(id, options), tasks.transitions(id, options)]);
    if (task.systemStatusCategory.startsWith('terminal_')) return false;
    const target = targets.find(
      ({ systemStatusCategory, route }) => systemStatusCategory === 'blocked' && route === 'update',
    );
    try {
      if (target) await tasks.update(id, task.version, { status: target.status, ...attempt.fence }, options);
      else this.backOff.noteNotBlocked(attempt.run.id);
      return true;
    } catch (error) {
      if (tries > 1 && hasCode(error, 'version_conflict')) return this.block(attempt, tries - 1);
      throw error;
    }
  }
}
