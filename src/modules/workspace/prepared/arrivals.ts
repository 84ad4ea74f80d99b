import { setTimeout } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { unlessAborted } from '../../mirror/abortable.js';

interface Arrival {
  readonly key: string;
  readonly done: Promise<unknown>;
  /** After this time nobody waits for it. */
  readonly until: number;
}

/** The prepared spares that this process is working on, for which a task does better to wait than to set up its own. */
@Injectable()
export class Arrivals {
  private readonly coming = new Set<Arrival>();
  private readonly waiting = new Map<string, number>();

  expect<Result>(key: string, withinMs: number, work: Promise<Result>): Promise<Result> {
    const result = work.finally(() => this.coming.delete(arrival));
    const arrival: Arrival = { key, done: result.catch(() => null), until: Date.now() + withinMs };
    this.coming.add(arrival);
    return result;
  }

  count(key: string): number {
    return [...this.coming].filter((arrival) => arrival.key === key).length;
  }

  /** Waits for the next. False at once when none is on time, or as many tasks are waiting already. */
  async next(key: string, signal?: AbortSignal): Promise<boolean> {
    const onTime = [...this.coming].filter((arrival) => arrival.key === key && arrival.until > Date.now());
    const change = (by: number): void => void this.waiting.set(key, (this.waiting.get(key) ?? 0) + by);
    if (onTime.length <= (this.waiting.get(key) ?? 0)) return false;
    const late = setTimeout(Math.min(...onTime.map(({ until }) => until)) - Date.now(), null, { ref: false });
    change(1);
    await unlessAborted(Promise.race([late, ...onTime.map(({ done }) => done)]), signal).finally(() =>
      change(-1),
    );
    return true;
  }

  async settle(): Promise<void> {
    await Promise.all([...this.coming].map(({ done }) => done));
  }
}
