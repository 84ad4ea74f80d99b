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
