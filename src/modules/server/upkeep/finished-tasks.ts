import { sql, type SqlBool } from 'kysely';
import { INTERNAL, type StoredArtifact } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { isFinished } from '../tasks/task-state.js';

const ROWS = 1000;
const LARGE_ROWS = 20;

async function purgeTranscripts(uow: UnitOfWork, transcripts: readonly StoredArtifact[]): Promise<boolean> {
  for (const artifact of transcripts) {
    await uow.artifacts.update(artifact, {
      contentState: 'purged',
      [INTERNAL]: { uploadId: null, inlineBytes: 0 },
    });
    await uow.sql.deleteFrom('artifactBodies').where('id', '=', artifact.id).execute();
  }
  return transcripts.length > 0;
}

/** Answers whether there may be more. */
async function purgeRows(
  uow: UnitOfWork,
  table: 'actions' | 'conversations',
  taskId: string,
): Promise<boolean> {
  const runs = uow.sql.selectFrom('runs').select('id').where('taskId', '=', taskId);
  const batch = uow.sql.selectFrom(table).select('serial').where('runId', 'in', runs).limit(ROWS);
  const { numDeletedRows } = await uow.sql
    .deleteFrom(table)
    .where('serial', 'in', batch)
    .executeTakeFirstOrThrow();
  return numDeletedRows >= ROWS;
}

async function purgeTraces(uow: UnitOfWork, taskId: string): Promise<boolean> {
  const transcripts = await uow.artifacts.all(
    { taskId },
    // Written so, the condition cannot tempt the planner away from the task's index.
    { narrow: (all) => all.where(sql<SqlBool>`"purgeableSince" || '' <> ''`), limit: LARGE_ROWS },
  );
  await purgeTranscripts(uow, transcripts);
  return (
    transcripts.length === LARGE_ROWS ||
    (await purgeRows(uow, 'conversations', taskId)) ||
    (await purgeRows(uow, 'actions', taskId))
  );
}

/**
 * Deletes what the agent said and did in one task that has long been finished. Its runs, checkpoints, comments and
 * other artifacts stay, since they say where its work is, and a retry starts from them.
 */
export async function tracesOfFinishedTasks(uow: UnitOfWork, cutOff: string): Promise<boolean> {
  const due = await uow.sql
    .selectFrom('tasks')
    .select('id')
    .where('purgeableSince', '<', cutOff)
    .limit(1)
    .executeTakeFirst();
  if (!due) return false;
  // It may have been reopened meanwhile, or by an earlier version, which leaves that column as it is.
  const task = await uow.tasks.lock(due.id);
  const isOld = isFinished(task) && task.updatedAt < cutOff;
  if (isOld && (await purgeTraces(uow, task.id))) return true;
  const purgeableSince = isFinished(task) && !isOld ? task.updatedAt : null;
  await uow.sql.updateTable('tasks').set({ purgeableSince }).where('id', '=', task.id).execute();
  return true;
}

export async function transcriptsOfNoTask(uow: UnitOfWork, cutOff: string): Promise<boolean> {
  const old = await uow.artifacts.all(
    {},
    {
      narrow: (all) =>
        all.where('purgeableSince', '<', cutOff).where('taskId', 'is', null).orderBy('purgeableSince'),
      oldestFirst: true,
      limit: LARGE_ROWS,
    },
  );
  return purgeTranscripts(uow, old);
}
