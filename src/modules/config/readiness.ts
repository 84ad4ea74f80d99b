import type { Registry } from 'prom-client';

export type Metrics = Awaited<ReturnType<Registry['getMetricsAsJSON']>>;

/** One part's answer to "can the runner take work?", made from figures that are already in memory. */
export interface Readiness {
  readonly ready: boolean;
  /** The cause and the fix, when not ready. */
  readonly cause?: string;
  /** Shown to anyone who can reach the probe, so no secrets and no host paths. */
  readonly details: Readonly<Record<string, unknown>>;
}

/** A runner, as the probes and `/metrics` see it. */
export interface Monitored {
  readiness(): Readonly<Record<string, Readiness>>;
  /** Why only a restart can help; null while the part makes progress. */
  stuck?(): string | null;
  metrics?(): Promise<Metrics>;
}

/** Whether the check fails only for a pause that a restart would not end, such as a spent quota or a stopped agent. */
export function isPause({ details }: Readiness): boolean {
  return details.paused !== undefined;
}

/** A task can wait for a first clone that takes no longer than this. */
const SLOW_CLONE_SECONDS = 20;

/** Whether the check fails only for a clone that has just begun. A task that is taken now starts when that ends. */
export function isShortWait({ details: { cloningSeconds } }: Readiness): boolean {
  return typeof cloningSeconds === 'number' && cloningSeconds < SLOW_CLONE_SECONDS;
}
