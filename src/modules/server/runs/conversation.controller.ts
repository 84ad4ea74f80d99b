import { Body, Get, Param, Post, Query } from '@nestjs/common';
import {
  type Conversation,
  type ConversationBody,
  MOST_ENTRIES_AT_ONCE,
  type TranscriptEntry,
} from '../../protocol/conversation.js';
import type { Delivery } from '../../protocol/steering.js';
import { Int, List, Optional, PlainObject } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { extendConversation, readConversation } from './conversation.js';
import { deliveriesOf } from './deliveries.js';

class NewEntries implements ConversationBody {
  @List(PlainObject(), MOST_ENTRIES_AT_ONCE, 1) entries!: TranscriptEntry[];
}

class ConversationQuery {
  @Optional() @Int(0) after?: number;
}

@ApiController('api/ext')
export class ConversationController {
  /** Add to the conversation of a run that goes on. */
  @Post('runs/:id/conversation')
  @Needs('tasks.claim')
  extend(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Body() { entries }: NewEntries,
  ): Promise<{ after: number }> {
    return extendConversation(uow, id, entries);
  }

  /** Follow a run's messages, tool calls and tool results. */
  @Get('runs/:id/conversation')
  @Needs('artifacts.read')
  read(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() { after = 0 }: ConversationQuery,
  ): Promise<Conversation> {
    return readConversation(uow, id, after);
  }

  /** List the comments and control messages that have reached the task's agent. */
  @Get('tasks/:ref/deliveries')
  @Needs('tasks.read')
  async deliveries(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<{ items: Delivery[] }> {
    const { id } = await uow.tasks.get(taskKey(ref));
    return { items: [...(await deliveriesOf(uow, id)).values()] };
  }
}
