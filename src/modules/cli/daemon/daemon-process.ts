import { SettingsError } from '../../errors/errors.js';

/** Time for the last output to be written. */
const EXIT_MS = 200;

/** Runs a command that starts a daemon. Once it is over, no timer or socket of a plugin keeps the process alive. */
export async function asDaemon(command: () => Promise<void>): Promise<void> {
  if (process.platform !== 'linux') {
    throw new SettingsError(
      'The daemon runs on Linux. On macOS and Windows, use the container image: see docs/deployment.md.',
    );
  }
  try {
    await command();
  } finally {
    setTimeout(() => process.stdout.write('', () => process.exit()), EXIT_MS).unref();
  }
}
