import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { ReviewModule } from '../review/review.module.js';
import { InvocationLeases } from './invocation-leases.js';
import { InvocationsController } from './invocations.controller.js';
import { Invoker } from './invoker.js';

@Module({
  imports: [CatalogModule, ReviewModule],
  controllers: [InvocationsController],
  providers: [InvocationLeases, Invoker],
  exports: [InvocationLeases],
})
export class SkillsModule {}
