import { EventEmitter } from 'node:events';
import type { Remark } from './remarks.js';

/** An edited comment counts as a new one. */
const keyOf = ({ id, body }: Remark): string => `${id} ${body}`;

/** What people have said to one run, and how much of it the agent has been given. */
export class Inbox extends EventEmitter<{ arrived: [Remark]; delivered: [Remark[]] }> {
  private readonly briefed = new Map<string, Remark>();
  private readonly later = new Map<string, Remark>();
  private readonly given = new Set<string>();

  /** All that has come since the briefing was read, oldest first. */
  get arrivals(): Remark[] {
    return [...this.later.values()];
  }

  /** The arrivals that the agent has not been given. Each of them is worth a turn. */
  get unread(): Remark[] {
    return this.arrivals.filter((remark) => !this.wasDelivered(remark));
  }

  /** What a prompt that is written now holds. */
  get all(): Remark[] {
    return [...this.briefed.values(), ...this.later.values()];
  }

  /** Takes what the briefing has, which is in every prompt. */
  brief(remarks: readonly Remark[]): void {
    for (const remark of remarks) {
      this.briefed.set(keyOf(remark), remark);
      this.later.delete(keyOf(remark));
    }
  }

  /** Passes over what it has already. */
  add(remarks: readonly Remark[]): void {
    for (const remark of remarks) {
      if (this.briefed.has(keyOf(remark)) || this.later.has(keyOf(remark))) continue;
      this.later.set(keyOf(remark), remark);
      this.emit('arrived', remark);
    }
  }

  wasDelivered(remark: Remark): boolean {
    return this.given.has(keyOf(remark));
  }

  deliver(remarks: readonly Remark[]): void {
    const fresh = remarks.filter((remark) => !this.wasDelivered(remark));
    for (const remark of fresh) this.given.add(keyOf(remark));
    if (fresh.length > 0) this.emit('delivered', fresh);
  }
}
