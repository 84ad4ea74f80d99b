import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { RepositoriesModule } from '../repositories/repositories.module.js';
import { ReviewModule } from '../review/review.module.js';
import { HandsOnController } from './hands-on.controller.js';
import { HandsOn } from './hands-on.js';
import { TaskCommandsController } from './task-commands.controller.js';
import { TaskCommands } from './task-commands.js';
import { TaskEditor } from './task-editor.js';
import { TaskStandingController } from './task-standing.controller.js';
import { TasksController } from './tasks.controller.js';

@Module({
  imports: [CatalogModule, RepositoriesModule, ReviewModule],
  controllers: [HandsOnController, TaskCommandsController, TaskStandingController, TasksController],
  providers: [HandsOn, TaskCommands, TaskEditor],
  exports: [TaskCommands, TaskEditor],
})
export class TasksModule {}
