import { Injectable } from '@nestjs/common';
import { AggregatorRegistry } from 'prom-client';
import type { Metrics, Monitored, Readiness } from '../config/readiness.js';

const waiting = (cause: string, details = {}): Readiness => ({ ready: false, cause, details });

/** What the probes speak for: the host's own checks, and each runner under its agent's name. */
@Injectable()
export class HealthBoard {
  private readonly hostChecks = new Map<string, () => Readiness>([
    ['start', () => waiting('The process is starting.')],
  ]);
  private readonly runners = new Map<string | undefined, Monitored>();
  private readonly hostMetrics: (() => Promise<Metrics>)[] = [];

  /** Figures that cannot be read, as while the database is down, are left out. */
  showHostMetrics(read: () => Promise<Metrics>): void {
    this.hostMetrics.push(() => read().catch(() => []));
  }

  showHostCheck(name: string, check: () => Readiness): void {
    this.hostChecks.set(name, check);
  }

  /** A process is starting until this is called, or its first runner is shown. */
  markStarted(): void {
    this.hostChecks.delete('start');
  }

  showRunner(agent: string | undefined, runner: Monitored): void {
    this.markStarted();
    this.runners.set(agent, runner);
  }

  /** Shows a runner that is not there yet, with what is already `known` of it. */
  showStarting(agent: string | undefined, known: Monitored['readiness'] = () => ({})): void {
    const check = waiting('The runner is starting.');
    this.showRunner(agent, {
      readiness: () => ({ runner: check, lock: check, mirror: check, diskBudget: check, ...known() }),
    });
  }

  showStopped(agent: string | undefined): void {
    const runner = waiting('The agent is stopped or retired.', { paused: 'agent_stopped' });
    this.showRunner(agent, { readiness: () => ({ runner }) });
  }

  /** Shows a runner that has ended, or cannot start. */
  showWaiting(agent: string | undefined, cause: string): void {
    this.showRunner(agent, { readiness: () => ({ runner: waiting(cause) }) });
  }

  /** With several runners, a check is named after its agent too, as in `adapter:coder`. */
  readiness(): Record<string, Readiness> {
    const checks = [...this.hostChecks].map(([name, check]) => [name, check()] as const);
    for (const [agent, runner] of this.runners) {
      const suffix = this.runners.size > 1 ? `:${agent}` : '';
      for (const [name, check] of Object.entries(runner.readiness())) checks.push([name + suffix, check]);
    }
    return Object.fromEntries(checks);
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
    return AggregatorRegistry.aggregate(
      await Promise.all([...all, ...this.hostMetrics.map((read) => read())]),
    ).metrics();
  }
}
