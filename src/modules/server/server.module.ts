import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { AccessModule } from './access/access.module.js';
import { AgentsModule } from './agents/agents.module.js';
import { ArtifactsModule } from './artifacts/artifacts.module.js';
import { BudgetModule } from './budget/budget.module.js';
import { CatalogModule } from './catalog/catalog.module.js';
import { EventsModule } from './events/events.module.js';
import { ErrorEnvelopeFilter } from './http/error-envelope.js';
import { LeasesModule } from './leases/leases.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { NotificationsModule } from './notifications/notifications.module.js';
import { OutboxModule } from './outbox/outbox.module.js';
import { PeopleModule } from './people/people.module.js';
import { RepositoriesModule } from './repositories/repositories.module.js';
import { ReviewModule } from './review/review.module.js';
import { RunsModule } from './runs/runs.module.js';
import { SchedulesModule } from './schedules/schedules.module.js';
import { SkillCallsModule } from './skills/skill-calls.module.js';
import { StoreModule } from './store/store.module.js';
import { TasksModule } from './tasks/tasks.module.js';
import { UpkeepModule } from './upkeep/upkeep.module.js';

/** The built-in Control Plane. Its application is created with `bodyParser: false` and passed to `prepareServer`. */
@Module({
  imports: [
    StoreModule,
    AccessModule,
    AgentsModule,
    ArtifactsModule,
    BudgetModule,
    CatalogModule,
    EventsModule,
    LeasesModule,
    MetricsModule,
    NotificationsModule,
    OutboxModule,
    PeopleModule,
    RepositoriesModule,
    ReviewModule,
    RunsModule,
    SchedulesModule,
    SkillCallsModule,
    TasksModule,
    UpkeepModule,
  ],
  providers: [{ provide: APP_FILTER, useClass: ErrorEnvelopeFilter }],
  exports: [
    RepositoriesModule,
    AccessModule,
    EventsModule,
    MetricsModule,
    OutboxModule,
    ReviewModule,
    TasksModule,
  ],
})
export class ServerModule {}
