import { CodedError } from '../errors/errors.js';
import type { Redactor } from '../portability/redactor.js';
import { AgentsApi } from './api/agents.js';
import { ApprovalsApi } from './api/approvals.js';
import { ArtifactsApi } from './api/artifacts.js';
import { ClaimsApi } from './api/claims.js';
import { ControlMessagesApi } from './api/control-messages.js';
import { EventsApi } from './api/events.js';
import { IdentityApi } from './api/identity.js';
import { RunsApi } from './api/runs.js';
import { SessionsApi } from './api/sessions.js';
import { SkillsApi } from './api/skills.js';
import { TaskTypesApi } from './api/task-types.js';
import { TasksApi } from './api/tasks.js';
import type { ApiCaller, CallOptions, Reachability } from './http/api-caller.js';
import { encodeQuery } from './http/encoding.js';
import type { Credential } from './identity/credential.js';
import type { Iam } from './identity/iam.js';

export interface ExtOptions extends CallOptions {
  readonly query?: object;
  /** Redacts the body, as for all that a runner reports. */
  readonly portable?: boolean;
}

/** Every call that a runner or an operator makes. A `task` argument is an id or a public id. Made by `createClient`. */
export class ControlPlaneClient {
  readonly server: string;
  readonly identity: IdentityApi;
  readonly agents: AgentsApi;
  readonly sessions: SessionsApi;
  readonly tasks: TasksApi;
  readonly taskTypes: TaskTypesApi;
  readonly claims: ClaimsApi;
  readonly runs: RunsApi;
  readonly controlMessages: ControlMessagesApi;
  readonly artifacts: ArtifactsApi;
  readonly skills: SkillsApi;
  readonly approvals: ApprovalsApi;
  readonly events: EventsApi;

  constructor(
    private readonly api: ApiCaller,
    private readonly iam: Iam | null,
    readonly redactor: Redactor,
  ) {
    this.server = api.connection.server;
    this.identity = new IdentityApi(api);
    this.agents = new AgentsApi(api);
    this.sessions = new SessionsApi(api);
    this.tasks = new TasksApi(api);
    this.taskTypes = new TaskTypesApi(api);
    this.claims = new ClaimsApi(api);
    this.runs = new RunsApi(api);
    this.controlMessages = new ControlMessagesApi(api);
    this.artifacts = new ArtifactsApi(api);
    this.skills = new SkillsApi(api);
    this.approvals = new ApprovalsApi(api);
    this.events = new EventsApi(api);
  }

  /** A call that only the built-in server has. `path` follows `/api/ext`. */
  async ext<Result>(
    method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE',
    path: string,
    body?: object,
    { query, portable, ...options }: ExtOptions = {},
  ): Promise<Result> {
    const call = { ...options, method, path: `/api/ext${path}${encodeQuery(query)}`, extension: true };
    if (method === 'GET' || method === 'DELETE') return this.api.call(call);
    return this.api.write(call, portable ? this.api.connection.guard.portable(body ?? {}) : (body ?? {}));
  }

  /** False until the server has answered a call of `ext`. */
  isBuiltIn(): boolean {
    return this.api.hasExtensions;
  }

  reachability(): Reachability {
    return this.api.reachability;
  }

  /** Tokens for a skill's service. The caller checks that the audience is an allowed one. */
  credentialFor(audience: string, scopes: readonly string[] = []): Credential {
    if (this.iam) return this.iam.credentialFor(audience, scopes);
    throw new CodedError(
      'iam_not_configured',
      `A token for ${audience} needs IAM. Set CONTROL_PLANE_IAM_URL.`,
    );
  }

  /** Ends the kept connections. Idle ones never hold the process, so a short command need not call this. */
  close(): void {
    this.api.connection.transport.close();
  }
}
