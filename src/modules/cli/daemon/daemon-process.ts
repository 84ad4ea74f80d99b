import { setFlagsFromString } from 'node:v8';
import { SettingsError } from '../../errors/errors.js';
import { systemObstacle } from '../../host/other-systems.js';

/** Time for the last output to be written. */
const EXIT_MS = 200;
const START_UP_MS = 3000;

/** Runs a command that starts a daemon. Once it is over, no timer or socket of a plugin keeps the process alive. */
export async function asDaemon(command: () => Promise<void>): Promise<void> {
  const obstacle = systemObstacle();
  if (obstacle) throw new SettingsError(`${obstacle.cause} ${obstacle.fix}`);
  delayOptimizer();
  try {
    await command();
  } finally {
    setTimeout(() => process.stdout.write('', () => process.exit()), EXIT_MS).unref();
  }
}

/**
 * Node 20 would spend a fifth of the start's processor time on optimizing loaders and wiring that never run again.
 * Later versions gain nothing, and would never fully optimize what ran in the meantime.
 */
function delayOptimizer(): void {
  if (!process.version.startsWith('v20.')) return;
  setFlagsFromString('--no-opt');
  setTimeout(() => setFlagsFromString('--opt'), START_UP_MS).unref();
}
