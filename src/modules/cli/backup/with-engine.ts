import type { Settings } from '../../config/settings.js';
import { CodedError } from '../../errors/errors.js';
import { plural } from '../../logging/plain-text.js';
import { BackupError, type Counts } from '../../server/backup/backup-file.js';
import type { Engine } from '../../server/store/engine.js';
import { cannotOpen, causeOf, openEngine } from '../../server/store/open-engine.js';

/** Opens the server's database without migrating it. `failure` begins the message of whatever goes wrong. */
export async function withEngine<Result>(
  settings: Settings,
  failure: string,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  let engine: Engine | undefined;
  try {
    engine = await openEngine(settings, { applicationName: 'control-plane-agent backup' });
    await engine.checkEncoding?.();
  } catch (error) {
    await engine?.close();
    throw cannotOpen(settings, error);
  }
  try {
    return await work(engine);
  } catch (error) {
    throw error instanceof CodedError ? error : new BackupError(`${failure}: ${causeOf(error)}`);
  } finally {
    await engine.close();
  }
}

export function describeCounts({ tasks = 0, runs = 0, artifacts = 0 }: Counts): string {
  return `${plural(tasks, 'task')}, ${plural(runs, 'run')} and ${plural(artifacts, 'artifact')}`;
}
