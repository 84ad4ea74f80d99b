import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { Log } from '../logging/log.js';
import { Settings } from '../config/settings.js';
import { Authenticator } from './access/authenticator.js';
import { LocalAccess } from './access/local-access.js';
import { AgentsController } from './agents/agents.controller.js';
import { ArtifactsController } from './artifacts/artifacts.controller.js';
import { Uploads } from './artifacts/uploads.js';
import { BuiltInCatalog } from './catalog/built-in-catalog.js';
import { CatalogController } from './catalog/catalog.controller.js';
import { JsonSchemas } from './catalog/json-schemas.js';
import { Clock } from './clock.js';
import { EventFeed } from './events/event-feed.js';
import { EventSocket } from './events/event-socket.js';
import { EventsController } from './events/events.controller.js';
import { ErrorEnvelopeFilter } from './http/error-envelope.js';
import { ClaimsController } from './leases/claims.controller.js';
import { SessionsController } from './leases/sessions.controller.js';
import { ApprovalsController } from './review/approvals.controller.js';
import { CheckStarter } from './review/check-starter.js';
import { Verifier } from './review/verifier.js';
import { ContextController } from './runs/context.controller.js';
import { ControlMessagesController } from './runs/control-messages.controller.js';
import { RunsController } from './runs/runs.controller.js';
import { TraceController } from './runs/trace.controller.js';
import { InvocationLeases } from './skills/invocation-leases.js';
import { InvocationsController } from './skills/invocations.controller.js';
import { Invoker } from './skills/invoker.js';
import { Database } from './store/database.js';
import { TaskCommandsController } from './tasks/task-commands.controller.js';
import { TaskCommands } from './tasks/task-commands.js';
import { TaskEditor } from './tasks/task-editor.js';
import { TasksController } from './tasks/tasks.controller.js';
import { Expiry } from './upkeep/expiry.js';
import { Retention } from './upkeep/retention.js';
import { Upkeep } from './upkeep/upkeep.js';

/** The built-in Control Plane. Its application is created with `bodyParser: false` and passed to `prepareServer`. */
@Module({
  controllers: [
    AgentsController,
    ApprovalsController,
    ArtifactsController,
    CatalogController,
    ClaimsController,
    ContextController,
    ControlMessagesController,
    EventsController,
    InvocationsController,
    RunsController,
    SessionsController,
    TaskCommandsController,
    TasksController,
    TraceController,
  ],
  providers: [
    { provide: APP_FILTER, useClass: ErrorEnvelopeFilter },
    {
      provide: Database,
      inject: [Settings, Log, Clock],
      useFactory: (settings: Settings, log: Log, clock: Clock) => Database.open(settings, log, clock),
    },
    Authenticator,
    BuiltInCatalog,
    CheckStarter,
    Clock,
    EventFeed,
    EventSocket,
    Expiry,
    InvocationLeases,
    Invoker,
    JsonSchemas,
    LocalAccess,
    Retention,
    TaskCommands,
    TaskEditor,
    Upkeep,
    Uploads,
    Verifier,
  ],
  exports: [Authenticator, Clock, Database, EventFeed, LocalAccess],
})
export class ServerModule {}
