import type { JsonObject, OpenPage, PageQuery } from './common.js';

export interface ControlPlaneEvent {
  cursor: string;
  sequence: number;
  id: string;
  tenantId: string;
  type: string;
  entityType: string;
  entityId: string;
  actorId: string | null;
  sessionId: string | null;
  correlationId: string;
  causationId: string | null;
  requestId: string;
  traceRunId: string | null;
  iamActorId: string | null;
  workspaceId: string | null;
  schemaVersion: number;
  payload: JsonObject;
  occurredAt: string;
}

export interface EventPage extends OpenPage<ControlPlaneEvent> {
  prevCursor: string | null;
}

export interface EventFilter {
  /** Prefixes of event types. */
  types?: readonly string[];
  workspaceId?: string;
}

export interface EventQuery extends PageQuery, EventFilter {
  /** Asks for the newest events, this many. */
  tail?: number;
  entityType?: string;
  entityId?: string;
  actorId?: string;
}

/** For the WebSocket `/events/ws`. */
export interface EventStreamQuery extends EventFilter {
  /** Without a cursor the server sends the whole history. */
  after?: string;
}
