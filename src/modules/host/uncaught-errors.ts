import type { EventEmitter } from 'node:events';
import { realpathSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isInTask } from '../concurrency/stray-errors.js';
import type { CoreServices } from '../config/core-services.js';
import { messageOf } from '../errors/errors.js';
import { plain } from '../logging/plain-text.js';
import { FATAL_ERROR } from './stop-signals.js';

/** Time to save and push the runs' work. What is not pushed by then stays in its copy. */
const STOP_MS = 120_000;

/**
 * An error that escapes a task's work fails that work alone, and one that escapes a plugin is only logged. After any
 * other, the daemon's state cannot be trusted: the runs are stopped, their work is saved, and it ends with status 1.
 */
export function handleUncaughtErrors({ settings, log, secrets }: CoreServices): void {
  process.on('uncaughtException', (err: unknown) => {
    if (isInTask()) return log.error('An error escaped its task', { err });
    if (settings.agent.plugins.length > 0 && !isThrownByDaemon(err))
      return log.error('An error escaped a plugin', { err });
    log.error('Stopping after an internal error', { err });
    if (!log.pino.isLevelEnabled('error'))
      process.stderr.write(`cpa: ${plain(secrets.mask(messageOf(err)))}\n`);
    process.once('exit', () => (process.exitCode = 1));
    setTimeout(() => process.exit(), STOP_MS).unref();
    // A command with nothing to save has no listener.
    if (!(process as EventEmitter).emit(FATAL_ERROR)) process.exit();
  });
}

/** By the innermost frame that is not Node's own. With none, as for a socket's error, a plugin may be the cause. */
function isThrownByDaemon(error: unknown): boolean {
  const frames = (error instanceof Error && error.stack?.match(/^ +at .*:\d+:\d+\)?$/gm)) || [];
  const frame = frames.find((line) => !/[ (]node:/.test(line));
  const folder = dirname(realpathSync(process.argv[1] ?? process.execPath)) + sep;
  return [folder, pathToFileURL(folder).href].some((own) => frame?.includes(own));
}
