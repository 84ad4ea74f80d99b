// Where a person finds a task's work, to go on with it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { poolFolders } from '../../config/folders.js';
import type { Settings } from '../../config/settings.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { PUBLIC_ID } from '../../protocol/ids.js';
import type { Run } from '../../protocol/runs.js';
import { type SavedWork, savedWorkOf } from '../../protocol/hands-on.js';
import { asData, asText } from './run-facts.js';

/** The task's copy in this machine's pool, if there is one. It reads the pool's file, since a command opens no pool. */
export function localCopy(settings: Settings, publicId: string): string | null {
  if (!PUBLIC_ID.test(publicId)) return null;
  const { root } = poolFolders(settings);
  try {
    const state: unknown = JSON.parse(
      readFileSync(join(root, '.state', publicId, 'task', 'copy.json'), 'utf8'),
    );
    const copy = join(root, publicId, asText(asData(state).path));
    return existsSync(join(copy, '.git')) ? copy : null;
  } catch {
    return null;
  }
}

/** What the newest of the runs since the last hand-in has saved. `runs` come newest first. */
export async function readSavedWork(
  client: ControlPlaneClient,
  runs: readonly Run[],
): Promise<SavedWork | null> {
  for (const run of runs.slice(0, 10)) {
    if (run.status === 'succeeded') break;
    const saved = savedWorkOf(run, (await client.runs.checkpoints(run.id)).items);
    if (saved) return saved;
  }
  return null;
}

export function describeSavedWork(saved: SavedWork | null): string {
  return saved
    ? `${saved.commit} on ${saved.branch}, ${saved.published ? 'published' : 'on its runner only'}`
    : '';
}
