import { Injectable } from '@nestjs/common';
import { Outbox } from '../outbox/outbox.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** A job names what to look at, and reads the rest when it runs. It can thus be repeated, merged or late. */
export type ForgeJob = { readonly taskId: string } | { readonly issue: number };

export const jobKind = (repository: string): string => `forge:${repository}`;

export const keyOf = (job: ForgeJob): string =>
  'issue' in job ? `issue ${job.issue}` : `task ${job.taskId}`;

/** Puts the work on a repository's forge in the outbox. */
@Injectable()
export class ForgeJobs {
  constructor(private readonly outbox: Outbox) {}

  add(uow: UnitOfWork, repository: string, job: ForgeJob): Promise<void> {
    return this.outbox.add(uow, { kind: jobKind(repository), key: keyOf(job), payload: job });
  }

  /** It has a key of its own for each `purpose`, so that it does not put off a job that is due. */
  addLater(
    uow: UnitOfWork,
    repository: string,
    job: ForgeJob,
    purpose: string,
    delaySeconds: number,
  ): Promise<void> {
    const key = `${keyOf(job)} ${purpose}`;
    return this.outbox.add(uow, { kind: jobKind(repository), key, payload: job, delaySeconds });
  }

  retryNow(uow: UnitOfWork, repository: string): Promise<void> {
    return this.outbox.retryNow(uow, jobKind(repository));
  }
}
