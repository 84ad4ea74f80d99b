import { Controller, Param, Query } from '@nestjs/common';
import { VERSION } from '../../config/version.js';
import { Int, Optional, Pattern, Text, Texts } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { QueryShape } from '../http/shapes.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { dayFigures } from './day-figures.js';
import { Diffs } from './diffs.js';
import { listRunners, surveyRunners } from './runner-list.js';
import { taskChoices } from './task-choices.js';
import { countNeedingPerson, listTasks, STATES } from './task-list.js';
import { actionsSince, viewRun, viewTask } from './task-view.js';
import type {
  ActionUpdate,
  DayFigures,
  Diff,
  Overview,
  RunnerView,
  RunView,
  TaskChoices,
  TaskList,
  TaskState,
  TaskView,
} from './views.js';

const STATE = `(${STATES.join('|')})`;
const needs = 'admin';

class TasksQuery extends QueryShape {
  @Optional()
  @Pattern(new RegExp(`^${STATE}(,${STATE})*$`), `a list of ${STATES.join(', ')}`)
  states?: string;
  @Optional() @Int(1, 1_000_000) page?: number;
  @Optional() @Text(200) q?: string;
}

class ActionsQuery extends QueryShape {
  @Optional() @Int(0, Number.MAX_SAFE_INTEGER) after?: number;
  @Optional() @Texts(100, 36) open?: string[];
}

class DaysQuery extends QueryShape {
  @Optional() @Int(-24 * 60, 24 * 60) utcOffset?: number;
}

/** What the console's pages show. They make their changes through the calls that the CLI uses. */
@Controller()
export class ConsoleController {
  constructor(private readonly diffs: Diffs) {}

  @Route('GET /api/ext/console/overview', {
    needs,
    summary: 'Count the runners, and the tasks that need a person',
  })
  async overview(@InUnitOfWork() work: UnitOfWork): Promise<Overview> {
    return { version: VERSION, needsPerson: await countNeedingPerson(work), ...(await surveyRunners(work)) };
  }

  @Route('GET /api/ext/console/tasks', { needs, summary: 'List tasks by state, each with its newest run' })
  tasks(@InUnitOfWork() work: UnitOfWork, @Query() { states, page = 1, q }: TasksQuery): Promise<TaskList> {
    return listTasks(work, {
      states: (states?.split(',') as TaskState[] | undefined) ?? STATES,
      page,
      search: q,
    });
  }

  @Route('GET /api/ext/console/choices', {
    needs,
    summary: 'List the types and agents that a new task can have',
  })
  choices(@InUnitOfWork() work: UnitOfWork): Promise<TaskChoices> {
    return taskChoices(work);
  }

  @Route('GET /api/ext/console/tasks/{publicId}', {
    needs,
    summary: 'Read a task with its runs, comments and review',
  })
  task(@InUnitOfWork() work: UnitOfWork, @Param('publicId') publicId: string): Promise<TaskView> {
    return viewTask(work, publicId);
  }

  @Route('GET /api/ext/console/runs/{id}', {
    needs,
    summary: 'Read a run with its step, summary and artifacts',
  })
  run(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<RunView> {
    return viewRun(work, id);
  }

  @Route('GET /api/ext/console/runs/{id}/actions', { needs, summary: "Follow a run's actions" })
  actions(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Query() query: ActionsQuery,
  ): Promise<ActionUpdate> {
    return actionsSince(work, id, query.after ?? 0, query.open ?? []);
  }

  @Route('GET /api/ext/console/diffs/{artifactId}', {
    needs,
    summary: 'Diff a commit artifact from its merge base',
  })
  diff(@InUnitOfWork() work: UnitOfWork, @Param('artifactId') artifactId: string): Promise<Diff> {
    return this.diffs.of(work, artifactId);
  }

  @Route('GET /api/ext/console/runners', { needs, summary: 'List the connected runners with their runs' })
  runners(@InUnitOfWork() work: UnitOfWork): Promise<RunnerView[]> {
    return listRunners(work);
  }

  @Route('GET /api/ext/console/days', { needs, summary: 'Sum up runs and cost for each of the last 14 days' })
  days(@InUnitOfWork() work: UnitOfWork, @Query() { utcOffset = 0 }: DaysQuery): Promise<DayFigures[]> {
    return dayFigures(work, utcOffset);
  }
}
