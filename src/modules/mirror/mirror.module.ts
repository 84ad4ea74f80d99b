import { Module } from '@nestjs/common';
import { GitModule } from '../git/git.module.js';
import { CommitWriter } from './commit-writer.js';
import { ForgeBranches } from './forge-branches.js';
import { ForgeToken } from './forge-token.js';
import { HistoryRepositories } from './history/history-repository.js';
import { MirrorRegistry } from './mirror-registry.js';
import { RepositoryNames } from './repository-names.js';
import { ScratchSpace } from './scratch-space.js';
import { SigningTrial } from './signing-trial.js';

@Module({
  imports: [GitModule],
  providers: [
    ScratchSpace,
    MirrorRegistry,
    CommitWriter,
    HistoryRepositories,
    ForgeToken,
    ForgeBranches,
    RepositoryNames,
    SigningTrial,
  ],
  exports: [
    GitModule,
    ScratchSpace,
    MirrorRegistry,
    CommitWriter,
    HistoryRepositories,
    ForgeToken,
    ForgeBranches,
    RepositoryNames,
    SigningTrial,
  ],
})
export class MirrorModule {}
