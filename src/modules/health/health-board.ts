import { Injectable } from '@nestjs/common';
import type { Monitored, Readiness } from '../config/readiness.js';

/** The parts that this process runs at present. A runner comes and goes while the listener stays. */
@Injectable()
export class HealthBoard {
  private readonly parts = new Map<string, Monitored>();

  constructor() {
    this.showWaiting('start', 'The process is starting.');
  }

  show(name: string, part: Monitored): void {
    this.parts.delete('start');
    this.parts.set(name, part);
  }

  /** Shows a part that is not there yet, or no longer. */
  showWaiting(name: string, cause: string): void {
    this.show(name, { readiness: () => ({ [name]: { ready: false, cause, details: {} } }) });
  }

  readiness(): Record<string, Readiness> {
    return Object.fromEntries([...this.parts.values()].flatMap((part) => Object.entries(part.readiness())));
  }

  stuck(): string | null {
    return [...this.parts.values()].map((part) => part.stuck?.()).find(Boolean) ?? null;
  }

  async metrics(): Promise<string[]> {
    return Promise.all([...this.parts.values()].flatMap((part) => part.metrics?.() ?? []));
  }
}
