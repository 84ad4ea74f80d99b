import type { Approval, Verification } from '../../protocol/approvals.js';
import type { Artifact } from '../../protocol/artifacts.js';
import type { Claim } from '../../protocol/claims.js';
import type { JsonObject } from '../../protocol/common.js';
import type { ControlMessage } from '../../protocol/control-messages.js';
import type { RunnerReport } from '../../protocol/ext.js';
import type { Agent, AgentRevision, PrincipalKind } from '../../protocol/identity.js';
import type { Action, Checkpoint, Run } from '../../protocol/runs.js';
import type { Session } from '../../protocol/sessions.js';
import type { Invocation, Skill, SkillContract } from '../../protocol/skills.js';
import type { TaskType } from '../../protocol/task-types.js';
import type { Comment, Task } from '../../protocol/tasks.js';
import type { ForgeCursor, ForgeLink, IssueClaim } from '../forge/records.js';
import type { AuditEntry, Schedule, User } from '../../protocol/team.js';
import type { TaskRepository } from '../repositories/fit.js';

/** Keys the part of a record that the protocol has no field for. JSON skips symbols, so it is never sent. */
export const INTERNAL = Symbol('internal');

export interface Principal {
  id: string;
  kind: PrincipalKind;
  displayName: string;
  status: 'active' | 'retired';
  permissions: string[];
  /** Set for a registered agent. */
  agentId: string | null;
}

export interface ApiKey {
  /** The key's SHA-256. */
  id: string;
  principalId: string;
  /** Names the file that the key came from. A new key in that file replaces this one. */
  slot: string | null;
  /** Set on a key that a server made for itself in a shared database: when that server last ran, or the key was used. */
  seenAt?: string;
  used?: boolean;
  createdAt: string;
}

export interface Upload {
  id: string;
  principalId: string;
  mediaType: string;
  /** Null until the last byte has arrived. */
  digest: { sha256: string; sizeBytes: number } | null;
  usableUntil: string;
  /** An upload that no artifact uses is deleted once it cannot be used any more. */
  used: boolean;
}

export interface StoredAgent extends Agent {
  principalId: string;
}

export interface StoredTask extends Task {
  [INTERNAL]: {
    /** The one principal that may claim the task. */
    reservedFor: string | null;
    /** Unset while it names none, and no runner has taken it. */
    repository?: TaskRepository;
    parentId: string | null;
    /** Types of the artifacts that the parent must have before the task can be claimed. */
    requiredInputs: string[];
    /** In a row. */
    failedVerifications: number;
  };
}

export interface StoredVerification extends Verification {
  [INTERNAL]: {
    /** The `commit` artifact of the run that succeeded. Checks see no other commit. */
    commitId: string | null;
    claimEpoch: number;
    /** The attempt stopped at something that only a person can mend, and can go on from there. */
    held: boolean;
    /** The run changed nothing, or its checks failed. A review that waits for a commit takes place all the same. */
    needsPerson?: boolean;
  };
}

export interface StoredApproval extends Approval {
  /** A review, and an approval that has authorised a skill call, cannot authorise another. */
  [INTERNAL]: { spent: boolean };
}

/** Inline content is kept apart, in `artifactBodies`, so that listing artifacts stays cheap. */
export interface StoredArtifact extends Omit<Artifact, 'content'> {
  [INTERNAL]: { uploadId: string | null; inlineBytes: number };
}

export interface StoredSkill extends Skill {
  contract: Required<SkillContract> & { retryPolicy: { maxAttempts: number; backoffSeconds: number } };
}

export interface StoredInvocation extends Invocation {
  [INTERNAL]: {
    attemptStartedAt: string | null;
    /** A merge whose checks are running. Its runner asks again before it pushes. */
    isChecking?: boolean;
  };
}

/** A reason for which work stands still. */
export interface Stoppage {
  id: string;
  since: string;
  /** When it was last found to hold. */
  seenAt: string;
  told: boolean;
}

/** What each table holds. */
export interface Records {
  /** Those of registered agents. The built-in ones are not stored. */
  principals: Principal;
  apiKeys: ApiKey;
  users: User;
  audit: AuditEntry;
  schedules: Schedule;
  stoppages: Stoppage;
  agents: StoredAgent;
  agentRevisions: AgentRevision;
  sessions: Session;
  runnerReports: RunnerReport;
  taskTypes: TaskType;
  tasks: StoredTask;
  comments: Comment;
  claims: Claim;
  runs: Run;
  checkpoints: Checkpoint;
  actions: Action;
  controlMessages: ControlMessage;
  artifacts: StoredArtifact;
  artifactBodies: { id: string; content: JsonObject };
  uploads: Upload;
  verifications: StoredVerification;
  approvals: StoredApproval;
  skills: StoredSkill;
  invocations: StoredInvocation;
  forgeLinks: ForgeLink;
  issueClaims: IssueClaim;
  forgeCursors: ForgeCursor;
}
