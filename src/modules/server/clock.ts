import { Injectable } from '@nestjs/common';

/** The time by which leases, deadlines and retention are judged. */
@Injectable()
export class Clock {
  now(): Date {
    return new Date();
  }
}

/** `time` moved by `seconds`, both as ISO 8601 text. */
export function after(time: string, seconds: number): string {
  return new Date(Date.parse(time) + seconds * 1000).toISOString();
}

/** An ISO 8601 date or time in the form that sorts. One with no offset is in UTC. Null if it cannot be read. */
export function utcTime(time: string | null | undefined): string | null {
  const milliseconds = Date.parse(time?.replace(/[T ]([\d:.]+)$/, 'T$1Z') ?? '');
  return Number.isNaN(milliseconds) ? null : new Date(milliseconds).toISOString();
}
