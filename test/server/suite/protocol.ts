import { agents } from './agents.js';
import { budgets } from './budgets.js';
import { events } from './events.js';
import { type NewDatabase, startHarness } from './harness.js';
import { leases } from './leases.js';
import { notifications } from './notifications.js';
import { operations } from './operations.js';
import { order } from './order.js';
import { people } from './people.js';
import { repositories } from './repositories.js';
import { requests } from './requests.js';
import { review } from './review.js';
import { runs } from './runs.js';
import { skills } from './skills.js';
import { steering } from './steering.js';
import { tasks } from './tasks.js';

/** What the server must do on either database. */
export function describeProtocol(newDatabase: NewDatabase) {
  for (const part of [
    requests,
    tasks,
    leases,
    runs,
    review,
    skills,
    agents,
    events,
    people,
    repositories,
    budgets,
    order,
    steering,
    operations,
  ]) {
    part((options) => startHarness(newDatabase, options));
  }
  notifications(newDatabase);
}
