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
