import { sql } from 'kysely';
import type { Conversation, TranscriptEntry } from '../../protocol/conversation.js';
import { conflict } from '../http/api-error.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { fencedRun } from './runs.js';

/** The transcripts of sixteen full turns. */
const RUN_BYTES = 8 * 1024 * 1024;
/** What a batch counts for at the least, which bounds their number too. */
const SMALLEST_BATCH_BYTES = 256;
const BATCHES_AT_ONCE = 1000;

/** A batch's `end` is the size of the conversation with it, so it serves as the cursor and for the limit. */
export async function extendConversation(
  uow: UnitOfWork,
  runId: string,
  added: readonly TranscriptEntry[],
): Promise<{ after: number }> {
  const { run } = await fencedRun(uow, runId);
  const { size } = await uow.sql
    .selectFrom('conversations')
    .select(({ fn }) => fn.max<number | null>('end').as('size'))
    .where('runId', '=', run.id)
    .executeTakeFirstOrThrow();
  const entries = JSON.stringify(added);
  const end = (size ?? 0) + Math.max(Buffer.byteLength(entries), SMALLEST_BATCH_BYTES);
  if (end > RUN_BYTES) throw conflict('budget_exceeded', "A run's conversation may have 8 MiB.");
  await uow.sql
    .insertInto('conversations')
    .values({ runId: run.id, end, entries, createdAt: uow.now })
    .execute();
  return { after: end };
}

export async function readConversation(uow: UnitOfWork, runId: string, after: number): Promise<Conversation> {
  const batches = await uow.sql
    .selectFrom('conversations')
    .select(['end', 'entries'])
    .where('runId', '=', (await uow.runs.get(runId)).id)
    .where('end', '>', after)
    .orderBy('end')
    .limit(sql.lit(BATCHES_AT_ONCE))
    .execute();
  return {
    items: batches.flatMap(({ entries }) => JSON.parse(entries) as TranscriptEntry[]),
    after: batches.at(-1)?.end ?? after,
    more: batches.length === BATCHES_AT_ONCE,
  };
}
