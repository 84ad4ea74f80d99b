import { Get, Param } from '@nestjs/common';
import { stateOf } from '../../protocol/task-state.js';
import type { Task } from '../../protocol/tasks.js';
import type { TaskStanding } from '../../protocol/team.js';
import { Needs } from '../access/permissions.guard.js';
import { nameOf, SERVICE } from '../access/principals.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from './lifecycle.js';
import { predecessorsOf } from './order.js';
import { needsAgent } from './needs-agent.js';
import { explainWait } from './waits.js';

/** Anyone can write an `origin`, so it counts only on a task that the server has added. */
async function authorOf(uow: UnitOfWork, { createdBy, origin }: Task): Promise<string> {
  const isScheduled = createdBy === SERVICE.id && typeof origin.schedule === 'string';
  return isScheduled ? `the schedule ${String(origin.schedule)}` : nameOf(uow, createdBy);
}

async function decisionsOn(uow: UnitOfWork, task: Task): Promise<TaskStanding['decisions']> {
  const decisions: TaskStanding['decisions'] = [];
  for (const approval of await uow.approvals.all({ taskId: task.id }, { oldestFirst: true })) {
    const { id: approvalId, status, decisionAt: at, decisionByPrincipalId } = approval;
    if (at && (status === 'approved' || status === 'rejected'))
      decisions.push({ approvalId, status, at, by: await nameOf(uow, decisionByPrincipalId) });
  }
  return decisions;
}

@ApiController('api/ext')
export class TaskStandingController {
  /** Say what a task waits for, who added it and who decided on it. */
  @Get('tasks/:ref/standing')
  @Needs('tasks.read')
  async standing(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<TaskStanding> {
    const task = await uow.tasks.get(taskKey(ref));
    const predecessors = await predecessorsOf(uow, task);
    return {
      wait: (await explainWait(uow, task)) ?? null,
      needsAgent: await needsAgent(uow, task),
      after: predecessors.map((each) => ({
        publicId: each.publicId,
        title: each.title,
        state: stateOf(each),
      })),
      addedBy: await authorOf(uow, task),
      decisions: await decisionsOn(uow, task),
    };
  }
}
