import type { JsonObject, PageQuery } from './common.js';

export type ContentState = 'none' | 'stored' | 'purged';

export interface Artifact {
  id: string;
  tenantId: string;
  workspaceId: string | null;
  taskId: string | null;
  runId: string | null;
  createdByPrincipalId: string;
  type: string;
  name: string;
  uri: string | null;
  content: JsonObject | null;
  supersedesArtifactId: string | null;
  metadata: JsonObject;
  contentState: ContentState;
  sizeBytes: number | null;
  mediaType: string | null;
  sha256: string | null;
  typeVersion: number | null;
  createdAt: string;
}

export interface ArtifactBody {
  type: string;
  name: string;
  /** A task reference. The field is not called `taskId`. */
  task?: string;
  runId?: string;
  workspaceId?: string;
  uri?: string;
  content?: JsonObject;
  /** From an upload. Excludes `uri` and `content`. */
  contentRef?: string;
  metadata?: JsonObject;
  supersedesArtifactId?: string;
}

export interface ArtifactQuery extends PageQuery {
  taskId?: string;
  runId?: string;
  workspaceId?: string;
  type?: string;
}

export interface ArtifactReadQuery {
  /** The reader's own task, when the artifact is one of its inputs. */
  forTask?: string;
}

export interface UploadedContent {
  contentRef: string;
  sizeBytes: number;
  mediaType: string;
  sha256: string;
  expiresAt: string;
}

/** Another task's artifact that a task takes as input. Its `name` is untrusted. */
export interface TaskInput {
  key: string;
  type: string;
  artifactId: string;
  name: string;
  mediaType: string | null;
  sizeBytes: number | null;
  sha256: string | null;
  contentState: ContentState;
  uri: string | null;
  sourceTask: { id: string; publicId: string; relation: string };
}
