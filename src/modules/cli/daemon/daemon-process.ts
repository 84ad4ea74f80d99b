import { SettingsError } from '../../errors/errors.js';
import { systemObstacle } from '../../host/other-systems.js';

/** Time for the last output to be written. */
const EXIT_MS = 200;

/** Runs a command that starts a daemon. Once it is over, no timer or socket of a plugin keeps the process alive. */
export async function asDaemon(command: () => Promise<void>): Promise<void> {
  const obstacle = systemObstacle();
  if (obstacle) throw new SettingsError(`${obstacle.cause} ${obstacle.fix}`);
  try {
    await command();
  } finally {
    setTimeout(() => process.stdout.write('', () => process.exit()), EXIT_MS).unref();
  }
}
