import { sessionKind } from '../briefing/session-checkpoint.js';
import type { Adapter } from '../api/adapter.js';
import type { Ending } from '../turn/ending.js';
import type { FinishAction, RunPoster } from './run-poster.js';
import { actionName } from './tool-text.js';
import type { TraceEvent, TurnRecord } from './turn-record.js';

/** A turn that ends sooner is posted once, as finished. */
const OPEN_AFTER_MS = 250;

export interface LiveTraceOptions {
  readonly adapter: Adapter;
  readonly place: string;
  readonly resumeId: string | null;
  readonly toolActions: boolean;
}

/** Turns what happens in a turn into the run's checkpoints and actions. */
export class LiveTrace {
  private sessionId: string | null = null;
  private readonly opening = setTimeout(() => this.begin(), OPEN_AFTER_MS);
  private finishTurn: FinishAction | undefined;
  private readonly openCalls = new Map<number, FinishAction>();

  constructor(
    private readonly poster: RunPoster,
    private readonly options: LiveTraceOptions,
  ) {}

  private begin(status?: 'completed' | 'failed'): void {
    clearTimeout(this.opening);
    this.finishTurn ??= this.poster.openAction({
      action: `${this.options.adapter.name}.turn`,
      externalReference: this.reference(),
      status,
    });
  }

  take(event: TraceEvent): void {
    if (event.kind === 'session') {
      this.sessionId = event.id;
      this.sessionCheckpoint({ phase: 'started', resumed: event.id === this.options.resumeId });
      return;
    }
    if (event.kind === 'output' || event.kind === 'message') return;
    this.begin();
    if (event.kind === 'action') this.poster.openAction({ action: event.name, status: 'completed' });
    else if (event.kind === 'tool_opened' && this.options.toolActions) {
      const { call, tool, summary } = event;
      const externalReference = `${this.reference()}#call/${call}`;
      const body = { action: actionName(tool), externalReference, metadata: { tool, call, summary } };
      this.openCalls.set(call, this.poster.openAction(body));
    } else if (event.kind === 'tool_closed') {
      this.openCalls.get(event.call)?.({ status: event.failed ? 'failed' : 'completed' });
      this.openCalls.delete(event.call);
    }
  }

  /** Resolves when all is posted. */
  end(
    { status, failure, outcome, blockedReason }: Ending,
    record: TurnRecord,
    durationMs: number,
  ): Promise<void> {
    const finished = status === 'completed' || status === 'blocked';
    const phase = finished
      ? { ...outcome?.metadata, phase: 'finished', turns: record.used.turns, durationMs }
      : { phase: 'failed', errorType: failure?.kind ?? status };
    this.sessionCheckpoint({ ...phase, totals: record.sessionTotals });
    if (status === 'blocked') this.poster.checkpoint({ kind: 'blocked', data: { reason: blockedReason } });
    const ended = finished ? 'completed' : 'failed';
    if (this.finishTurn) this.finishTurn({ status: ended, externalReference: this.reference() });
    else this.begin(ended);
    return this.poster.flush();
  }

  private sessionCheckpoint(data: object): void {
    const { adapter, place } = this.options;
    if (!adapter.sessionKey || !this.sessionId) return;
    this.poster.checkpoint({
      kind: sessionKind(adapter),
      data: { ...data, [adapter.sessionKey]: this.sessionId, place },
    });
  }

  private reference(): string {
    return `${this.options.adapter.name}:session/${this.sessionId ?? 'pending'}`;
  }
}
