import { Module } from '@nestjs/common';
import { ContainedProcesses } from './contained-processes.js';

@Module({ providers: [ContainedProcesses], exports: [ContainedProcesses] })
export class ProcessModule {}
