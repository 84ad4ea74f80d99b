import { Get, Param, Query } from '@nestjs/common';
import { VERSION } from '../../config/version.js';
import { Int, List, Optional, Pattern, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { dayBudget } from '../budget/day-spend.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { dayFigures } from './day-figures.js';
import { listRunners, surveyRunners } from './runner-list.js';
import { Stalls } from './stalls.js';
import { taskChoices } from './task-choices.js';
import { countNeedingPerson, listTasks, STATES } from './task-list.js';
import { actionsSince, viewRun, viewTask } from './task-view.js';
import type {
  ActionUpdate,
  DayFigures,
  Overview,
  RunnerView,
  RunView,
  TaskChoices,
  TaskList,
  TaskState,
  TaskView,
  TaskWaits,
} from './views.js';

const STATE = `(${STATES.join('|')})`;

class TasksQuery {
  @Optional()
  @Pattern(new RegExp(`^${STATE}(,${STATE})*$`), `a list of ${STATES.join(', ')}`)
  states?: string;
  @Optional() @Int(1, 1_000_000) page?: number;
  @Optional() @Text(200) q?: string;
  @Optional() @Text(255) repository?: string;
  @Optional() @Text(63) agent?: string;
}

class ActionsQuery {
  @Optional() @Int(0, Number.MAX_SAFE_INTEGER) after?: number;
  @Optional() @List(Text(36), 100) open?: string[];
}

class DaysQuery {
  @Optional() @Int(-24 * 60, 24 * 60) utcOffset?: number;
}

/** What the console's pages show. They make their changes through the calls that the CLI uses. */
@ApiController('api/ext/console')
export class ConsoleController {
  constructor(private readonly stalls: Stalls) {}

  /** Count the runners, and the tasks that need a person. */
  @Get('overview')
  @Needs('console.use')
  async overview(@Uow() uow: UnitOfWork): Promise<Overview> {
    return {
      version: VERSION,
      needsPerson: await countNeedingPerson(uow),
      ...(await surveyRunners(uow)),
      budget: await dayBudget(uow),
    };
  }

  /** Say why running and queued tasks wait, with a few tasks for each reason. */
  @Get('waits')
  @Needs('console.use')
  waits(@Uow() uow: UnitOfWork): Promise<TaskWaits> {
    return this.stalls.list(uow);
  }

  /** List tasks by state, each with its newest run. */
  @Get('tasks')
  @Needs('console.use')
  tasks(
    @Uow() uow: UnitOfWork,
    @Query() { states, page = 1, q, repository, agent }: TasksQuery,
  ): Promise<TaskList> {
    return listTasks(uow, {
      states: (states?.split(',') as TaskState[] | undefined) ?? STATES,
      page,
      search: q,
      repository,
      agent,
    });
  }

  /** List the types and agents that a new task can have. */
  @Get('choices')
  @Needs('console.use')
  choices(@Uow() uow: UnitOfWork): Promise<TaskChoices> {
    return taskChoices(uow);
  }

  /** Read a task with its runs, comments and review. */
  @Get('tasks/:publicId')
  @Needs('console.use')
  task(@Uow() uow: UnitOfWork, @Param('publicId') publicId: string): Promise<TaskView> {
    return viewTask(uow, publicId);
  }

  /** Read a run with its step, summary and artifacts. */
  @Get('runs/:id')
  @Needs('console.use')
  run(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<RunView> {
    return viewRun(uow, id);
  }

  /** Follow a run's actions. */
  @Get('runs/:id/actions')
  @Needs('console.use')
  actions(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() query: ActionsQuery,
  ): Promise<ActionUpdate> {
    return actionsSince(uow, id, query.after ?? 0, query.open ?? []);
  }

  /** List the connected runners with their runs. */
  @Get('runners')
  @Needs('console.use')
  runners(@Uow() uow: UnitOfWork): Promise<RunnerView[]> {
    return listRunners(uow);
  }

  /** Sum up runs and cost for each of the last 14 days. */
  @Get('days')
  @Needs('console.use')
  days(@Uow() uow: UnitOfWork, @Query() { utcOffset = 0 }: DaysQuery): Promise<DayFigures[]> {
    return dayFigures(uow, utcOffset);
  }
}
