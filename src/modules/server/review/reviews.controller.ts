import { Body, Param } from '@nestjs/common';
import type { Approval } from '../../protocol/approvals.js';
import type { LineComment, ReviewBody } from '../../protocol/ext.js';
import { Choice, Int, List, Name, Nested, Optional, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { ApprovalsService } from './approvals.service.js';

class ReviewLine implements LineComment {
  @Name(1000) path!: string;
  @Optional() @Int(1) line?: number;
  @Optional() @Choice('old', 'new') side?: 'old' | 'new';
  @Optional() @Text(10_000) code?: string;
  @Name(4000) text!: string;
}

class Review implements ReviewBody {
  @Optional() @Text(4000) comment?: string;
  @Optional() @List(Nested(ReviewLine), 200) lines?: ReviewLine[];
}

@ApiController('api/ext')
export class ReviewsController {
  constructor(private readonly approvals: ApprovalsService) {}

  /** Reject, with comments on lines of the diff. */
  @PostVerb('approvals/:id', 'reject')
  @Needs('approvals.decide')
  rejectWithLines(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Review): Promise<Approval> {
    return this.approvals.decide(uow, id, 'rejected', body);
  }
}
