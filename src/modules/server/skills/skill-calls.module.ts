import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { ReviewModule } from '../review/review.module.js';
import { InvocationLeases } from './invocation-leases.js';
import { InvocationsController } from './invocations.controller.js';
import { Invoker } from './invoker.js';
import { MergeChecksController } from './merge-checks.controller.js';

@Module({
  imports: [CatalogModule, ReviewModule],
  controllers: [InvocationsController, MergeChecksController],
  providers: [InvocationLeases, Invoker],
  exports: [InvocationLeases],
})
export class SkillCallsModule {}
