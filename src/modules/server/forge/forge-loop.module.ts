import { type DynamicModule, Module } from '@nestjs/common';
import { ForgeModule } from '../../forge/forge.module.js';
import { Forges } from '../../forge/forges.js';
import { MirrorModule } from '../../mirror/mirror.module.js';
import { forgeMetrics } from '../metrics/forge-metrics.js';
import { ServerMetrics } from '../metrics/server-metrics.js';
import { ServerModule } from '../server.module.js';
import { Branches } from './branches.js';
import { FollowedRepositories, FORGE_LOOP, type ForgeLoopOptions } from './followed-repositories.js';
import { ForgeJobs } from './forge-jobs.js';
import { ForgeSessions } from './forge-session.js';
import { ForgeWorker } from './forge-worker.js';
import { ForgeController } from './forge.controller.js';
import { IssueImport } from './issues/issue-import.js';
import { IssueTasks } from './issues/issue-tasks.js';
import { LabelledIssues } from './issues/labelled-issues.js';
import { ChangeFinder } from './polling/change-finder.js';
import { Poller } from './polling/poller.js';
import { RepositoryPoll } from './polling/repository-poll.js';
import { Webhook } from './polling/webhook.js';
import { StartCheck } from './start-check.js';
import { Endings } from './sync/endings.js';
import { Feedback } from './sync/feedback.js';
import { ForgeReader } from './sync/forge-reader.js';
import { PullRequestMerger } from './sync/pull-request-merger.js';
import { PullRequestWriter } from './sync/pull-request-writer.js';
import { TaskSync } from './sync/task-sync.js';
import { TaskUpdater } from './sync/task-updater.js';
import { TaskWatcher } from './task-watcher.js';

const SHARED = [
  Branches,
  FollowedRepositories,
  ForgeJobs,
  ForgeSessions,
  ForgeWorker,
  StartCheck,
  TaskWatcher,
];
const ISSUES = [IssueImport, IssueTasks, LabelledIssues];
const POLLING = [ChangeFinder, Poller, RepositoryPoll, Webhook];
const SYNC = [Endings, Feedback, ForgeReader, PullRequestMerger, PullRequestWriter, TaskSync, TaskUpdater];

/** Issues in, pull requests out. Polls and a task's own changes only add jobs, and `TaskSync` does each. */
@Module({
  imports: [ServerModule, ForgeModule, MirrorModule],
  controllers: [ForgeController],
  providers: [...SHARED, ...ISSUES, ...POLLING, ...SYNC],
})
export class ForgeLoopModule {
  constructor(metrics: ServerMetrics, forges: Forges) {
    metrics.sources.push(() => forgeMetrics(forges.rateLimits()));
  }

  static forRoot(options: ForgeLoopOptions): DynamicModule {
    return { module: ForgeLoopModule, providers: [{ provide: FORGE_LOOP, useValue: options }] };
  }
}
