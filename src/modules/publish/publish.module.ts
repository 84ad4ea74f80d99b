import { Module } from '@nestjs/common';
import { WorkspaceModule } from '../workspace/workspace.module.js';
import { Publisher } from './publisher.js';

@Module({ imports: [WorkspaceModule], providers: [Publisher], exports: [WorkspaceModule, Publisher] })
export class PublishModule {}
