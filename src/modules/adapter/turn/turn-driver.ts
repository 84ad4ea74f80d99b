import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import pTimeout from 'p-timeout';
import { StrayErrors } from '../../concurrency/stray-errors.js';
import type { Meter } from '../../gateway/upstream.js';
import { Log } from '../../logging/log.js';
import { Redactor } from '../../portability/redactor.js';
import { Secrets } from '../../portability/secrets.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { changedSince } from '../../process/linux/file-trees.js';
import type { Launcher, Turn, TurnOutcome } from '../api/turn.js';
import { TurnFailure } from '../api/turn-failure.js';
import { DeadlinePassed, withDeadline } from '../deadline.js';
import { Executor } from '../executor.js';
import { ModelAccess } from '../model/model-access.js';
import type { TurnMeter } from '../model/turn-meter.js';
import { RuntimeFiles, safeName } from '../runtime-files.js';
import { modelOf } from '../task-models.js';
import { RawLog } from '../trace/raw-log.js';
import { SUMMARY_CHARS, type TurnRecord } from '../trace/turn-record.js';
import { AgentLauncher, type LaunchSite } from './agent-launcher.js';
import type { BlockedSignal } from './blocked-signal.js';
import { checkedOutcome, type Ending, failureOf } from './ending.js';
import type { TurnMessages } from './turn-messages.js';

const REASON_CHARS = 2000;
const UNMETERED: Meter = { admit: () => Promise.resolve(() => undefined) };

/** All that one turn is given. */
export interface TurnPlan extends Omit<
  Turn,
  keyof Launcher<never> | 'trace' | 'onMessage' | 'gateways' | 'budgetUsd'
> {
  readonly record: TurnRecord;
  /** Without one, nothing is counted and nothing capped. */
  readonly meter?: TurnMeter;
  readonly messages?: TurnMessages;
  readonly blocked: BlockedSignal;
  /** What the sandbox must show beside the copy and the scratch folder. */
  readonly mounts: Pick<LaunchSite, 'env' | 'readable' | 'writable' | 'ports'>;
}

type Verdict = Pick<Ending, 'outcome' | 'failure'>;

/** Runs the adapter for one turn, within its time limit, and judges how it ended. It knows no Control Plane. */
@Injectable()
export class TurnDriver {
  constructor(
    private readonly executor: Executor,
    private readonly processes: ContainedProcesses,
    private readonly files: RuntimeFiles,
    private readonly strays: StrayErrors,
    private readonly redactor: Redactor,
    private readonly secrets: Secrets,
    private readonly log: Log,
  ) {}

  /** Resolves only when all the turn's processes have ended. */
  async drive(plan: TurnPlan): Promise<Ending> {
    const { record, blocked, signal } = plan;
    const denials = new Set<string>();
    let verdict = await this.attempt(plan, denials);
    if (plan.resumeId && !signal.aborted && cannotGoOn(verdict, record)) {
      this.log.info("The agent's session cannot be continued, so it starts afresh", {
        cause: verdict.failure?.message,
      });
      record.countFrom({});
      verdict = await this.attempt({ ...plan, resumeId: null }, denials);
    }
    record.close();

    const { outcome, failure } = verdict;
    const said = this.redactor.text(outcome?.summary || record.lastMessage, SUMMARY_CHARS);
    const summary = [said, ...[...denials].map((denial) => this.redactor.text(denial))]
      .filter(Boolean)
      .join('\n\n');
    if (signal.aborted) return { status: 'stopped', summary };
    const reason = outcome?.blocked || (await blocked.reason());
    if (reason)
      return { status: 'blocked', summary, outcome, blockedReason: this.redactor.text(reason, REASON_CHARS) };
    return failure ? { status: 'failed', summary, failure } : { status: 'completed', summary, outcome };
  }

  private async attempt(plan: TurnPlan, denials: Set<string>): Promise<Verdict> {
    const { timeoutSeconds, logs } = this.executor.params;
    const rawLog = logs ? new RawLog(() => this.logFile(plan), this.secrets, this.log) : null;
    const access = new ModelAccess(this.executor);
    let launcher: AgentLauncher | undefined;
    let hasEnded = false;
    plan.record.onUsage = () => void plan.meter?.follow(() => hasEnded || launcher?.hasFinished === true);
    try {
      await access.open(plan.meter ?? UNMETERED);
      if (access.ports.length > 0) void plan.meter?.expectRequests();
      const outcome = await withDeadline(plan.signal, timeoutSeconds, (signal) => {
        launcher = new AgentLauncher(
          this.processes,
          this.redactor,
          this.executor,
          siteOf(plan, signal, rawLog, access),
        );
        // An adapter that never answers is left behind.
        const started = launcher;
        const running = this.strays.catchIn(() => this.runAdapter({ ...plan, signal }, started, access));
        return pTimeout(running, { milliseconds: Infinity, signal });
      });
      return { outcome };
    } catch (error) {
      // An agent that has stopped itself at its cap has not failed.
      await plan.meter?.check();
      const timeout = new TurnFailure('timeout', `The turn did not end within ${timeoutSeconds} s.`);
      return { failure: failureOf(error instanceof DeadlinePassed ? timeout : error, this.redactor) };
    } finally {
      hasEnded = true;
      access.close();
      await launcher
        ?.settled()
        .catch((err: unknown) =>
          this.log.warn("The agent's login or session could not be copied back", { err }),
        );
      for (const denial of launcher?.denials ?? []) denials.add(denial);
      if (!plan.record.lastMessage) plan.record.message(launcher?.printed() ?? '');
      rawLog?.close();
    }
  }

  private async runAdapter(
    plan: TurnPlan,
    launcher: AgentLauncher,
    { gateways }: ModelAccess,
  ): Promise<TurnOutcome> {
    const { record, meter, messages, blocked, mounts, ...given } = plan;
    const onMessage = messages?.forPlugin(plan.signal) ?? (() => undefined);
    const began = new Date();
    const budgetUsd = meter?.usdLeft ?? null;
    const turn = {
      ...given,
      ...launcher.forPlugin(),
      gateways,
      budgetUsd,
      onMessage,
      trace: record.forPlugin(),
    };
    const model = modelOf(plan.task);
    const params = model ? { ...turn.params, model } : turn.params;
    const outcome = checkedOutcome(await this.executor.adapter.run({ ...turn, params }));
    if (record.deniedTools.size > 0 && !outcome.blocked && !(await changedSince(plan.directory, began))) {
      const tools = [...record.deniedTools].join(', ');
      const message = `The agent changed nothing, and its permissions denied it ${tools}. Check the adapter's settings.`;
      throw new TurnFailure('tools_denied', message);
    }
    return outcome;
  }

  private logFile({ task, run, record }: TurnPlan): string {
    return join(this.files.logs, `${safeName(task.publicId)}-${record.sessionId ?? run.id}.jsonl`);
  }
}

/** A session that is too long or damaged fails at its first request, and would do so in every later attempt. */
function cannotGoOn({ failure }: Verdict, { transcript }: TurnRecord): boolean {
  if (failure?.kind === 'session_gone') return true;
  return (failure?.kind === 'failed' || failure?.kind === 'crash') && transcript.stats.toolCalls === 0;
}

function siteOf(plan: TurnPlan, signal: AbortSignal, rawLog: RawLog | null, access: ModelAccess): LaunchSite {
  const { task, run, directory, scratch, mounts, blocked, record } = plan;
  return {
    cwd: directory,
    owner: task.publicId,
    env: {
      ...mounts.env,
      CONTROL_PLANE_TASK: task.id,
      CONTROL_PLANE_TASK_PUBLIC_ID: task.publicId,
      CONTROL_PLANE_RUN_ID: run.id,
      CONTROL_PLANE_BLOCKED_FILE: blocked.file,
    },
    resumeId: plan.resumeId,
    modelEnv: access.env,
    ports: [...(mounts.ports ?? []), ...access.ports],
    readable: mounts.readable,
    writable: [...(mounts.writable ?? []), scratch],
    signal,
    onLine: (line) => rawLog?.add(line) ?? false,
    onOutput: () => record.heardOutput(),
    innerFailures: () => record.toolFailures,
  };
}
