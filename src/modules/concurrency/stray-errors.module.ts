import { Module } from '@nestjs/common';
import { StrayErrors } from './stray-errors.js';

@Module({ providers: [StrayErrors], exports: [StrayErrors] })
export class StrayErrorsModule {}
