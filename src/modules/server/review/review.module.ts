import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { ApprovalsController } from './approvals.controller.js';
import { ApprovalsService } from './approvals.service.js';
import { CheckStarter } from './check-starter.js';
import { ReviewsController } from './reviews.controller.js';
import { Verifier } from './verifier.js';

@Module({
  imports: [CatalogModule],
  controllers: [ApprovalsController, ReviewsController],
  providers: [ApprovalsService, CheckStarter, Verifier],
  exports: [ApprovalsService, CheckStarter, Verifier],
})
export class ReviewModule {}
