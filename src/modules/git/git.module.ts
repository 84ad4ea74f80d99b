import { Module } from '@nestjs/common';
import { Git } from './git.js';

@Module({ providers: [Git], exports: [Git] })
export class GitModule {}
