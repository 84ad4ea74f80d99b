import { Injectable } from '@nestjs/common';
import { Log } from '../logging/log.js';
import type { Readiness } from '../config/readiness.js';
import { Settings } from '../config/settings.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { AdapterHealth } from './adapter-health.js';
import { BriefingLoader } from './briefing/briefing-loader.js';
import type { AgentSession, Briefing } from './briefing/briefing.js';
import { placeOf } from './briefing/session-checkpoint.js';
import { Executor } from './executor.js';
import { TurnMeter } from './model/turn-meter.js';
import { RuntimeFiles } from './runtime-files.js';
import { blamingModel } from './task-models.js';
import { LiveConversation } from './trace/live-conversation.js';
import { LiveTrace } from './trace/live-trace.js';
import { RunPoster } from './trace/run-poster.js';
import { reportArtifact, transcriptArtifact } from './trace/turn-artifacts.js';
import { TurnRecord } from './trace/turn-record.js';
import { TurnMessages } from './turn/turn-messages.js';
import { TurnStage } from './turn/turn-stage.js';
import type { Activity, BriefRequest, TurnRequest, TurnResult } from './turn-types.js';

/** What the runner asks of the adapter module. */
@Injectable()
export class TurnRunner {
  private serverTakesConversations = true;

  constructor(
    private readonly executor: Executor,
    private readonly briefings: BriefingLoader,
    private readonly stage: TurnStage,
    private readonly health: AdapterHealth,
    private readonly files: RuntimeFiles,
    private readonly client: ControlPlaneClient,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Reads what the prompt needs. It never throws, and needs no working copy. */
  brief(request: BriefRequest): Promise<Briefing> {
    return this.briefings.brief(request);
  }

  /** Runs one turn. It never throws. */
  async run(request: TurnRequest): Promise<TurnResult> {
    const { task, run, briefing, workspace } = request;
    const began = performance.now();
    const directory = workspace?.path ?? process.cwd();
    const place = placeOf(directory);
    const session = this.sessionToResume(briefing, place);
    const onActivity = (activity: Activity): void => {
      if (activity.kind !== 'output') messages?.promptWasRead();
      request.onActivity?.(activity);
    };
    const { record, live } = this.openTrace({ ...request, onActivity }, place, session);
    const flushConversation = this.openConversation(run.id, record);
    const messages = request.inbox && new TurnMessages(request.inbox, record);
    const meter = new TurnMeter(record, request.allowance, this.executor.adapter.metering);

    const played = await this.stage.play(request, {
      directory,
      record,
      messages,
      meter,
      resumeId: session?.id ?? null,
    });

    const ending = blamingModel(task, played);
    if (ending.status === 'completed' || ending.status === 'blocked') messages?.promptWasRead();
    await this.health.record(ending);
    if (record.sessionId) briefing.session = { id: record.sessionId, place, totals: record.sessionTotals };
    const usage = { ...(await meter.total()), durationMs: Math.round(performance.now() - began) };
    const turn = { adapter: this.executor.adapter, publicId: task.publicId, record, ending, usage };
    const artifacts = [
      reportArtifact(turn),
      ...(this.settings.agent.traceTranscript ? [transcriptArtifact(turn)] : []),
    ];
    const { outcome, ...verdict } = ending;
    return {
      ...verdict,
      usage,
      artifacts: artifacts.map((artifact) => ({ ...artifact, task: task.id, runId: run.id })),
      flushed: Promise.all([live.end(ending, record, usage.durationMs), flushConversation()]),
    };
  }

  /** Deletes the task's inputs. Call it once the task is handed in. */
  forget(publicId: string): Promise<void> {
    return this.files.removeInputs(publicId);
  }

  /** Whether a task's later turns continue its session. */
  get resumes(): boolean {
    return !!this.executor.params.resume;
  }

  readiness(): Readiness {
    return this.health.readiness();
  }

  private sessionToResume({ session }: Briefing, place: string): AgentSession | null {
    return this.executor.params.resume && session && (session.place ?? place) === place ? session : null;
  }

  /** Answers the function that ends it. */
  private openConversation(runId: string, { transcript }: TurnRecord): () => Promise<void> {
    if (!this.settings.agent.traceTranscript || !this.serverTakesConversations)
      return () => Promise.resolve();
    const conversation = new LiveConversation(this.client, runId, transcript, this.log);
    return async () => {
      await conversation.flush();
      if (conversation.unsupported) this.serverTakesConversations = false;
    };
  }

  private openTrace(
    { run, lease, onActivity }: TurnRequest,
    place: string,
    session: AgentSession | null,
  ): { record: TurnRecord; live: LiveTrace } {
    const { traceActions, traceToolResults } = this.settings.agent;
    const live = new LiveTrace(new RunPoster(this.client, run.id, lease, this.log), {
      adapter: this.executor.adapter,
      place,
      resumeId: session?.id ?? null,
      toolActions: traceActions,
    });
    const record = new TurnRecord(this.client.redactor, traceToolResults, (event) => {
      live.take(event);
      if (event.kind !== 'session' && event.kind !== 'action') onActivity?.(event);
    });
    record.countFrom(session?.totals ?? {});
    return { record, live };
  }
}
