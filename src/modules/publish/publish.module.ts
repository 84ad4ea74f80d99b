import { Module } from '@nestjs/common';
import { WorkspaceModule } from '../workspace/workspace.module.js';
import { CommitRules } from './commit-rules.js';
import { EvidenceCommit } from './evidence-commit.js';
import { OutgoingGate } from './gate/outgoing-gate.js';
import { MirrorGate } from './gate/mirror-gate.js';
import { OutgoingHistory } from './outgoing-history.js';
import { PublishHook } from './publish-hook.js';
import { Publisher } from './publisher.js';

@Module({
  imports: [WorkspaceModule.gatedBy(MirrorGate, OutgoingGate)],
  providers: [CommitRules, OutgoingHistory, EvidenceCommit, PublishHook, Publisher],
  exports: [WorkspaceModule, Publisher],
})
export class PublishModule {}
