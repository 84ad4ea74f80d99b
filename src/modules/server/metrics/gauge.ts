import { Gauge } from 'prom-client';
import type { Metrics } from '../../config/readiness.js';

export type Sample = readonly [value: number, labels?: Record<string, string>];

/** A figure that is read when asked for. Samples with the same labels are added up. */
export function gauge(name: string, help: string, samples: readonly Sample[]): Promise<Metrics[number]> {
  const metric = new Gauge({ name, help, labelNames: Object.keys(samples[0]?.[1] ?? {}), registers: [] });
  if (samples.length === 0) metric.remove();
  for (const [value, labels = {}] of samples) metric.inc(labels, value);
  return metric.get();
}

export function secondsSince(time: string | null | undefined, now: string): number {
  return time ? Math.max(Date.parse(now) - Date.parse(time), 0) / 1000 : 0;
}
