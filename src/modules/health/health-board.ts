import { Injectable } from '@nestjs/common';
import { AggregatorRegistry } from 'prom-client';
import type { Readiness, Monitored } from '../config/readiness.js';

/** What the probes speak for: the host's own checks, and each runner under its agent's name. */
@Injectable()
export class HealthBoard {
  private readonly hostChecks = new Map<string, () => Readiness>();
  private readonly runners = new Map<string | undefined, Monitored>();

  showHostCheck(name: string, check: () => Readiness): void {
    this.hostChecks.set(name, check);
  }

  showRunner(agent: string | undefined, runner: Monitored): void {
    this.runners.set(agent, runner);
  }

  /** Shows a runner that is not there yet, or no longer. */
  showWaiting(agent: string | undefined, cause: string): void {
    this.showRunner(agent, { readiness: () => ({ runner: { ready: false, cause, details: {} } }) });
  }

  /** With several runners, a check is named after its agent too, as in `adapter:coder`. */
  readiness(): Record<string, Readiness> {
    const checks = [...this.hostChecks].map(([name, check]) => [name, check()] as const);
    for (const [agent, runner] of this.runners) {
      const suffix = this.runners.size > 1 ? `:${agent}` : '';
      for (const [name, check] of Object.entries(runner.readiness())) checks.push([name + suffix, check]);
    }
    if (checks.length > 0) return Object.fromEntries(checks);
    return { start: { ready: false, cause: 'The process is starting.', details: {} } };
  }

  stuck(): string | null {
    return [...this.runners.values()].map((runner) => runner.stuck?.()).find(Boolean) ?? null;
  }

  /** With several runners, each one's figures get the label `agent`. Those of the pool are given once. */
  async metrics(): Promise<string> {
    const all = [...this.runners].map(async ([agent, runner]) =>
      ((await runner.metrics?.()) ?? []).map((metric) => {
        if (this.runners.size === 1 || metric.aggregator === 'first') return metric;
        return {
          ...metric,
          values: metric.values.map((each) => ({ ...each, labels: { ...each.labels, agent } })),
        };
      }),
    );
    return AggregatorRegistry.aggregate(await Promise.all(all)).metrics();
  }
}
