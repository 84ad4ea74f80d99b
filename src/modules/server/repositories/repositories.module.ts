import { Module } from '@nestjs/common';
import { RepositoriesController } from './repositories.controller.js';
import { RepositoryDirectory } from './repository-directory.js';
import { TaskRouting } from './task-routing.js';

@Module({
  controllers: [RepositoriesController],
  providers: [RepositoryDirectory, TaskRouting],
  exports: [RepositoryDirectory, TaskRouting],
})
export class RepositoriesModule {}
