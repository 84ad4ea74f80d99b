import { Module } from '@nestjs/common';
import { ReviewModule } from '../review/review.module.js';
import { SkillCallsModule } from '../skills/skill-calls.module.js';
import { Expiry } from './expiry.js';
import { Retention } from './retention.js';
import { Upkeep } from './upkeep.js';

@Module({ imports: [ReviewModule, SkillCallsModule], providers: [Expiry, Retention, Upkeep] })
export class UpkeepModule {}
