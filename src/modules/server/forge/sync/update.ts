import type { StoredTask } from '../../store/records.js';
import type { UnitOfWork } from '../../store/unit-of-work.js';
import type { ForgeLink } from '../records.js';

/** A locked task on its way through one transaction. Each step leaves the newest task here; the link is saved last. */
export interface Update {
  readonly uow: UnitOfWork;
  task: StoredTask;
  readonly link: ForgeLink;
}
