import type { ArtifactBody } from '../../protocol/artifacts.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Adapter } from '../api/adapter.js';
import type { Ending } from '../turn/ending.js';
import type { TurnResult } from '../turn-types.js';
import { wasCut } from './transcript.js';
import type { TurnRecord } from './turn-record.js';

const SCHEMA = 'agent-transcript/1';

export interface FinishedTurn {
  readonly adapter: Adapter;
  readonly publicId: string;
  readonly record: TurnRecord;
  readonly ending: Ending;
  readonly usage: TurnResult['usage'];
}

export function reportArtifact(turn: FinishedTurn): ArtifactBody {
  const { status, summary, failure, outcome } = turn.ending;
  return {
    type: 'report',
    name: outcome?.report?.name ?? `${turn.adapter.name} summary for ${turn.publicId}`,
    content: { ...outcome?.report?.content, summary: summary || failure?.message || '' },
    metadata: { ...outcome?.metadata, ...sharedMetadata(turn), status, failure: failure?.kind },
  };
}

export function transcriptArtifact(turn: FinishedTurn): ArtifactBody {
  const { adapter, record, ending, usage } = turn;
  const { sessionId, model, tools, transcript } = record;
  const { entries, stats } = transcript;
  const final = { text: ending.summary, truncated: wasCut(ending.summary) };
  const truncated = transcript.truncated || final.truncated;
  const { toolCalls, toolErrors, assistantMessages } = stats;
  const head = { schema: SCHEMA, harnessType: adapter.name, sessionId };
  return {
    type: 'transcript',
    name: `${adapter.name} transcript for ${turn.publicId}`,
    content: { ...head, model, tools, entries, final, usage, stats, truncated },
    metadata: {
      ...head,
      ...sharedMetadata(turn),
      entries: entries.length,
      toolCalls,
      toolErrors,
      assistantMessages,
      truncated,
    },
  };
}

function sharedMetadata({ adapter, record, usage }: FinishedTurn): JsonObject {
  return {
    harnessType: adapter.name,
    ...(adapter.sessionKey && record.sessionId && { [adapter.sessionKey]: record.sessionId }),
    ...(record.model && { model: record.model }),
    ...usage,
  };
}
