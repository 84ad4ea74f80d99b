import { Body, Get, Param, Post, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Schedule } from '../../protocol/team.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { NewSchedule, SchedulesService } from './schedules.service.js';

@ApiController('api/ext')
export class SchedulesController {
  constructor(private readonly schedules: SchedulesService) {}

  /** List schedules, oldest first. */
  @Get('schedules')
  @Needs('console.use')
  list(@Uow() uow: UnitOfWork, @Query() page: Paging): Promise<Page<Schedule>> {
    return uow.schedules.page({}, page, { oldestFirst: true });
  }

  /** Add a task at each time of a cron line. */
  @Post('schedules')
  @Needs('tasks.manage')
  add(@Uow() uow: UnitOfWork, @Body() body: NewSchedule): Promise<Schedule> {
    return this.schedules.add(uow, body);
  }

  /** Remove a schedule; its tasks stay. */
  @PostVerb('schedules/:name', 'remove')
  @Needs('tasks.manage')
  remove(@Uow() uow: UnitOfWork, @Param('name') name: string): Promise<Schedule> {
    return this.schedules.remove(uow, name);
  }
}
