import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Metrics } from '../../config/readiness.js';
import type { PoolMetrics } from '../../workspace/workspace-types.js';
import { ActiveRuns } from '../run/active-runs.js';
import type { Attempt } from '../run/attempt.js';
import type { Outcome } from '../run/run-result.js';
import { RunnerPool } from '../runner-pool.js';

const OUTCOMES: readonly Outcome[] = ['succeeded', 'push_owed', 'blocked', 'failed', 'cancelled'];
const STEP_SECONDS = [0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 1800, 3600];

const POOL_FIGURES: readonly (readonly [keyof PoolMetrics, string, string])[] = [
  ['spareHits', 'cpa_spare_hits_total', 'Trees that were taken from a spare.'],
  ['spareMisses', 'cpa_spare_misses_total', 'Trees that had to be checked out.'],
  ['spares', 'cpa_spares', 'Spare trees on disk.'],
  ['preparedSpares', 'cpa_prepared_spares', 'Spares in which setup has run, and that a task could take now.'],
  ['containers', 'cpa_containers', 'Task folders on disk.'],
  ['pushesOwed', 'cpa_pushes_owed', 'Finished commits that have yet to reach the forge.'],
  ['bytes', 'cpa_disk_used_bytes', 'Size of all task folders, spares and mirrors.'],
  ['freeBytes', 'cpa_disk_free_bytes', "Free space on the pool's file system."],
];

/** The runner's figures for Prometheus. */
@Injectable()
export class RunMetrics {
  private readonly registry = new Registry();
  private readonly registers = [this.registry];
  private readonly runs = this.counter('cpa_runs_total', 'Finished runs.', 'outcome');
  private readonly tokens = this.counter('cpa_tokens_total', 'Tokens that agents used.', 'direction');
  private readonly cost = this.counter('cpa_cost_usd_total', 'What agents said that their turns cost.');
  private readonly steps = new Histogram({
    name: 'cpa_step_duration_seconds',
    help: 'Time in each step of a run.',
    labelNames: ['step'],
    buckets: STEP_SECONDS,
    registers: this.registers,
  });

  constructor(active: ActiveRuns, pool: RunnerPool) {
    for (const outcome of OUTCOMES) this.runs.inc({ outcome }, 0);
    active.on('started', (attempt) => this.follow(attempt));
    this.sample('cpa_runs_active', 'Runs in flight.', () => active.size);
    if (!pool.config) return;
    for (const [figure, name, help] of POOL_FIGURES)
      this.sample(name, help, () => pool.metrics()[figure] ?? 0, 'first');
  }

  collect(): Promise<Metrics> {
    return this.registry.getMetricsAsJSON();
  }

  private follow(attempt: Attempt): void {
    let endStep: (() => void) | undefined;
    attempt.on('step', (step) => {
      endStep?.();
      endStep = this.steps.startTimer({ step });
    });
    attempt.on('finished', () => {
      endStep?.();
      this.count(attempt);
    });
  }

  private count({ outcome, usage }: Attempt): void {
    const amount = (figure = 0): number => Math.max(figure, 0);
    this.runs.inc({ outcome });
    this.tokens.inc({ direction: 'input' }, amount(usage.inputTokens));
    this.tokens.inc({ direction: 'output' }, amount(usage.outputTokens));
    this.cost.inc(amount(usage.costUsd));
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: this.registers });
  }

  /** A figure that is kept elsewhere, and read when asked for. One that all runners share counts only the `first` time. */
  private sample(name: string, help: string, read: () => number, aggregator: 'sum' | 'first' = 'sum'): void {
    const collect = (): void => {
      metric.reset();
      metric.inc(read());
    };
    const options = { name, help, collect, aggregator, registers: this.registers };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
  }
}
