import { Module } from '@nestjs/common';
import { ReviewModule } from '../review/review.module.js';
import { ContextController } from './context.controller.js';
import { ContextService } from './context.service.js';
import { ControlMessagesController } from './control-messages.controller.js';
import { ControlMessagesService } from './control-messages.service.js';
import { ConversationController } from './conversation.controller.js';
import { RunsController } from './runs.controller.js';
import { RunsService } from './runs.service.js';
import { TraceController } from './trace.controller.js';
import { TraceService } from './trace.service.js';

@Module({
  imports: [ReviewModule],
  controllers: [
    ContextController,
    ControlMessagesController,
    ConversationController,
    RunsController,
    TraceController,
  ],
  providers: [ContextService, ControlMessagesService, RunsService, TraceService],
})
export class RunsModule {}
