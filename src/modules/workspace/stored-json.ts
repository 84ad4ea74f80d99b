import { basename } from 'node:path';
import { readPlainFile, replaceFile } from '../git/plain-file.js';
import { WorkspaceError } from './workspace-errors.js';

const VERSION = 1;

export function writeStored(path: string, value: object): void {
  replaceFile(path, `${JSON.stringify({ ...value, version: VERSION })}\n`);
}

/** Null when there is no such file, or only the empty one that a power cut leaves. */
export function readStored<Value>(path: string): Value | null {
  const text = readPlainFile(path);
  if (!text) return null;
  const unreadable = (cause: string): WorkspaceError =>
    new WorkspaceError('record_unreadable', `The pool's file ${basename(path)} ${cause}.`);
  let value: (Value & { version?: unknown }) | null;
  try {
    value = JSON.parse(text) as typeof value;
  } catch {
    throw unreadable('is damaged. Delete it, and it is made again from the copy');
  }
  if (value?.version !== VERSION) throw unreadable('was written by a later release. Run that release');
  return value;
}
