import type { Activity } from '../adapter/turn-types.js';
import { plain } from '../logging/plain-text.js';

const LABEL_WIDTH = 10;

/** One line of a run's progress: local time, a short label and a text, cut to `width` if one is given. */
export function progressLine(at: Date, label: string, text: string, width = Infinity): string {
  const head = `${at.toTimeString().slice(0, 8)}  ${oneLine(label, 40).padEnd(LABEL_WIDTH)}  `;
  return (head + oneLine(text, Math.max(width - head.length, 20))).trimEnd();
}

/** The line for something that the agent did just now; null for what is not worth one. */
export function activityLine(activity: Activity, width?: number): string | null {
  const line = (label: string, text: string): string => progressLine(new Date(), label, text, width);
  if (activity.kind === 'message') return line('agent', activity.text);
  if (activity.kind === 'tool_opened') return line(activity.tool, activity.summary);
  return activity.kind === 'tool_closed' && activity.failed ? line(activity.tool, 'failed') : null;
}

export function oneLine(text: string, width: number): string {
  const line = plain(text).replace(/\s+/g, ' ').trim();
  return line.length > width ? `${line.slice(0, width - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}

/** In its largest whole unit. */
export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
