import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { StrayErrorsModule } from '../concurrency/stray-errors.module.js';
import { AdapterModule } from '../adapter/adapter.module.js';
import { ProcessModule } from '../process/process.module.js';
import { DayLedger } from './budget/day-ledger.js';
import { RunBudgets } from './budget/run-budgets.js';
import { EventRouter } from './event-router.js';
import { BackOff } from './intake/back-off.js';
import { Capability } from './intake/capability.js';
import { Intake } from './intake/intake.js';
import { RevisionWatch } from './intake/revision-watch.js';
import { WorkQueue } from './intake/work-queue.js';
import { Recovery } from './recovery.js';
import { ActiveRuns } from './run/active-runs.js';
import { HandOver } from './run/hand-over.js';
import { RepositoryCommands } from './run/repository-commands.js';
import { RunEnd } from './run/run-end.js';
import { RunPosts } from './run/run-posts.js';
import { Cancellation } from './run/steps/cancellation.js';
import { Checks } from './run/steps/checks.js';
import { HandIn } from './run/steps/hand-in.js';
import { Prepare } from './run/steps/prepare.js';
import { Release } from './run/steps/release.js';
import { HandleFailure } from './run/steps/handle-failure.js';
import { Setup } from './run/steps/setup.js';
import { SkillExecution } from './run/steps/skill-execution.js';
import { RunAgent } from './run/steps/run-agent.js';
import { Unpublished } from './run/steps/unpublished.js';
import { Steering } from './run/steering.js';
import { SetupCommand } from './run/setup-command.js';
import { TaskCopies } from './run/task-copies.js';
import { TaskRun } from './run/task-run.js';
import { Watchdog } from './run/watchdog.js';
import { WorkInProgress } from './run/work-in-progress.js';
import { RunnerPool } from './runner-pool.js';
import { Runner } from './runner.js';
import { SetupAhead } from './setup-ahead.js';
import { RunnerSession } from './session/runner-session.js';
import { SessionOffer } from './session/session-offer.js';
import { SideWork } from './side-work.js';
import { SingleAttempt } from './single-attempt.js';
import { WorkReadiness } from './status/work-readiness.js';
import { RunMetrics } from './status/run-metrics.js';
import { RunnerStatus } from './status/runner-status.js';
import { StatusReporter } from './status/status-reporter.js';
import { SkillsModule } from '../skills/skills.module.js';
import { TestServicesModule } from '../test-services/test-services.module.js';

@Module({
  imports: [
    ScheduleModule.forRoot(),
    AdapterModule,
    ProcessModule,
    SkillsModule,
    StrayErrorsModule,
    TestServicesModule,
  ],
  providers: [
    ActiveRuns,
    BackOff,
    Cancellation,
    Capability,
    Checks,
    DayLedger,
    EventRouter,
    HandIn,
    HandOver,
    WorkReadiness,
    Intake,
    Prepare,
    Recovery,
    Release,
    RepositoryCommands,
    RevisionWatch,
    RunBudgets,
    RunEnd,
    RunMetrics,
    RunPosts,
    Runner,
    RunnerPool,
    RunnerSession,
    RunnerStatus,
    HandleFailure,
    Setup,
    SetupAhead,
    SetupCommand,
    SessionOffer,
    SideWork,
    SingleAttempt,
    SkillExecution,
    StatusReporter,
    Steering,
    TaskCopies,
    TaskRun,
    RunAgent,
    Unpublished,
    Watchdog,
    WorkInProgress,
    WorkQueue,
  ],
  exports: [Runner, RunnerStatus],
})
export class RunnerModule {}
