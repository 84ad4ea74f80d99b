// The requests of `control-harness/2`, as Taimen documents them. Nothing in this folder imports the product.

type Rule = ((value: any) => boolean) & { optional?: boolean };
type Shape = Record<string, Rule | { shape: Shape; optional?: boolean }>;

const text =
  (longest = Infinity, pattern = /^/): Rule =>
  (value) =>
    typeof value === 'string' && [...value].length <= longest && pattern.test(value);
const named = (longest = Infinity) => text(longest, /\S/);
const int =
  (least = 0, most = Infinity): Rule =>
  (value) =>
    Number.isInteger(value) && value >= least && value <= most;
const oneOf =
  (words: string): Rule =>
  (value) =>
    words.split(' ').includes(value);
const list =
  (item: Rule, longest = Infinity): Rule =>
  (value) =>
    Array.isArray(value) && value.length <= longest && value.every((one) => item(one));
const bool: Rule = (value) => typeof value === 'boolean';
const obj: Rule = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const id = text(36, /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
const optional = (rules: Record<string, Rule>) =>
  Object.fromEntries(
    Object.entries(rules).map(([name, rule]) => [
      name,
      Object.assign((value: unknown) => rule(value), { optional: true }),
    ]),
  );

const ttl = optional({ ttlSeconds: int(10, 3600) });
const fence = { claimId: id, fencingToken: int(1) };
const skillLease = { fencingToken: int(1), ...optional({ sessionId: id }) };
const taskFields = optional({
  description: text(),
  priority: oneOf('critical high medium low'),
  status: named(),
  ownerId: id,
  assigneeId: (value) => id(value) || /^agent:[a-z\d-]+$/.test(value),
  workspaceId: id,
  customFields: obj,
  acceptance: list(obj),
});

export const EXCHANGE: Shape = { token: named(), audience: named(), ...optional({ scopes: list(named()) }) };

export const BODIES: Record<string, Shape> = {
  'POST /sessions': {
    clientName: named(200),
    ...optional({ clientVersion: text(100), metadata: obj, onBehalfOf: id }),
    ...ttl,
    harness: {
      optional: true,
      shape: {
        type: text(100, /^[a-z0-9][a-z0-9._-]*$/),
        ...optional({
          version: text(),
          protocolVersion: oneOf('1 2'),
          capabilities: list(named()),
          hostname: text(),
          environment: obj,
        }),
      },
    },
  },
  'POST /sessions/{session}:heartbeat': ttl,
  'POST /sessions/{session}:close': {},
  'POST /agents': {
    key: text(63, /^[a-z0-9][a-z0-9-]+$/),
    spec: {
      shape: {
        displayName: named(200),
        identity: {
          shape: {
            kind: oneOf('agent service'),
            permissions: list(text(100, /^[a-z_]+(\.[a-z_]+)+$/)),
            ...optional({ roles: list(named()), capabilities: list(named()), iam: obj }),
          },
        },
        ...optional({
          description: text(2000),
          work: obj,
          executor: obj,
          workingCopy: obj,
          skills: (value) => list(text(Infinity, /^[A-Za-z_][\w.]*(:\w+)?$/))(value.local ?? []),
          connections: list(named()),
          placement: (value) => value === 'none' || obj(value),
          state: oneOf('running stopped'),
        }),
      },
    },
  },
  'POST /agents/{agent}:retire': { reason: named(500) },
  'POST /tasks': {
    title: named(500),
    ...taskFields,
    ...optional({
      typeKey: named(),
      typeVersion: int(1),
      typeId: id,
      startDate: text(),
      dueDate: text(),
      parentTask: named(),
      goalId: id,
    }),
    ...optional({ evidence: list(obj), origin: obj, requirements: obj }),
  },
  'PATCH /tasks/{task}': { ...taskFields, ...optional({ title: named(500), ...fence }) },
  'POST /tasks/{task}/comments': { body: named(10_000), ...optional({ runId: id, artifactId: id }) },
  'POST /tasks/{task}:claim': { sessionId: id, ...ttl, ...optional({ intent: text(500) }) },
  'POST /claims/{claim}:heartbeat': ttl,
  'POST /claims/{claim}:release': optional({ reason: named(200) }),
  'POST /tasks/{task}:start-run': {
    ...fence,
    ...optional({
      agentRevisionId: id,
      input: obj,
      metadata: obj,
      maxDurationSeconds: int(1),
      maxActions: int(1),
    }),
  },
  'POST /runs/{run}:succeed': optional({ output: obj, completeTask: bool }),
  'POST /runs/{run}:fail': optional({ failureReason: named(2000), output: obj }),
  'POST /runs/{run}:cancel': optional({ reason: named(500) }),
  'POST /runs/{run}:request-cancel': optional({ reason: text(500) }),
  'POST /runs/{run}/checkpoints': { kind: named(100), ...optional({ data: obj }) },
  'POST /runs/{run}/actions': {
    action: named(200),
    ...optional({
      status: oneOf('completed started failed'),
      skill: named(),
      externalReference: text(2000),
      metadata: obj,
    }),
  },
  'POST /runs/{run}/actions/{action}:finish': {
    status: oneOf('completed failed'),
    ...optional({ externalReference: text(2000), metadata: obj }),
  },
  'POST /runs/{run}/control-messages/{message}:acknowledge': {
    status: oneOf('applied rejected superseded'),
    ...fence,
    expectedRunVersion: int(1),
    expectedMessageVersion: int(1),
    ...optional({ safeBoundary: named(), reason: text() }),
  },
  'POST /artifacts': {
    type: named(200),
    name: named(500),
    ...optional({
      task: named(),
      runId: id,
      workspaceId: id,
      uri: text(2000),
      content: obj,
      contentRef: named(),
      metadata: obj,
      supersedesArtifactId: id,
    }),
  },
  'POST /context': optional({
    task: named(),
    runId: id,
    query: text(2000),
    includeMemory: bool,
    workspaceId: id,
    projectId: id,
    includeSubprojects: bool,
    maxTokens: int(1),
  }),
  'POST /approvals': optional({
    task: named(),
    assignedPrincipalId: id,
    requiredRoleId: id,
    gate: bool,
    comment: text(),
    artifactId: id,
    workspaceId: id,
  }),
  'POST /approvals/{approval}:approve': optional({ comment: text(4000) }),
  'POST /approvals/{approval}:reject': optional({ comment: text(4000) }),
  'POST /skills/{skill}:invoke': {
    inputs: obj,
    ...optional({ idempotencyKey: named(200), taskId: named(), runId: id, approvalId: id }),
  },
  'POST /skill-invocations:claim': {
    protocols: list(oneOf('local http mcp')),
    ...optional({
      localEntrypoints: list(text(Infinity, /^[\w.]+:\w+$/)),
      httpOrigins: list(named()),
      mcpEndpoints: list(named()),
      audiences: list(named()),
    }),
    ...optional({ sessionId: id, leaseSeconds: int(1), invocationId: id }),
  },
  'POST /skill-invocations/{invocation}:heartbeat': { ...skillLease, ...optional({ leaseSeconds: int(1) }) },
  'POST /skill-invocations/{invocation}:complete': { ...skillLease, output: obj, ...optional({ cost: obj }) },
  'POST /skill-invocations/{invocation}:fail': {
    ...skillLease,
    error: {
      shape: {
        code: text(100, /^[a-z0-9][a-z0-9_.-]*$/),
        ...optional({ message: text(4000), retryable: bool, details: obj }),
      },
    },
  },
  'POST /skill-invocations/{invocation}:cancel': optional({ reason: named(500) }),
};

const flag = oneOf('true false');
const paged = { limit: (value: string) => int(1, 200)(Number(value)), cursor: named() };
const scope = {
  workspaceId: id,
  includeDescendants: flag,
  projectId: id,
  includeSubprojects: flag,
  assigneeId: id,
  typeKey: named(),
};

/** Every query parameter is optional. A call that is not listed takes none. */
export const QUERIES: Record<string, Record<string, Rule>> = {
  'GET /harness/context': { sessionId: id },
  'GET /agents': paged,
  'GET /work/available': { ...paged, ...scope, assignedToMe: flag },
  'GET /tasks': {
    ...paged,
    ...scope,
    status: named(),
    systemStatusCategory: oneOf('backlog active blocked terminal_success terminal_cancelled'),
    priority: taskFields.priority,
    ownerId: id,
    q: named(),
  },
  'GET /tasks/{task}/comments': paged,
  'GET /tasks/{task}/verifications': paged,
  'GET /runs': {
    ...paged,
    taskId: id,
    claimId: id,
    status: oneOf('running succeeded failed cancelled suspended'),
    principalId: id,
    agentKey: named(),
  },
  'GET /runs/{run}/checkpoints': paged,
  'GET /runs/{run}/actions': paged,
  'GET /runs/{run}/control-messages': paged,
  'GET /artifacts': { ...paged, taskId: id, runId: id, workspaceId: id, type: named() },
  'GET /artifacts/{artifact}': { forTask: named() },
  'GET /artifacts/{artifact}/content': { forTask: named() },
  'GET /approvals': { ...paged, status: oneOf('pending approved rejected cancelled'), taskId: id },
  'GET /events/ws': { after: text(Infinity, /^ec1_/), types: named(), workspaceId: id },
};

/** A null is a fault too: no request field is documented as nullable. */
export function bodyFaults(shape: Shape, body: any, prefix = ''): string[] {
  if (!obj(body)) return [`${prefix || 'the body'} is no object`];
  const unknown = Object.keys(body)
    .filter((name) => !(name in shape))
    .map((name) => `${prefix}${name} is unknown`);
  const wrong = Object.entries(shape).flatMap(([name, rule]) => {
    if (!(name in body)) return rule.optional ? [] : [`${prefix}${name} is missing`];
    if ('shape' in rule) return bodyFaults(rule.shape, body[name], `${prefix}${name}.`);
    return rule(body[name]) ? [] : [`${prefix}${name} cannot be ${JSON.stringify(body[name]).slice(0, 80)}`];
  });
  return [...unknown, ...wrong];
}

export function queryFaults(route: string, query: URLSearchParams) {
  const mayRepeat = (name: string) =>
    name === 'types' || (name === 'typeKey' && route === 'GET /work/available');
  return [...query].flatMap(([name, value]) => {
    if (!QUERIES[route]?.[name]?.(value)) return [`?${name}=${value} is not allowed`];
    return query.getAll(name).length > 1 && !mayRepeat(name) ? [`?${name} is repeated`] : [];
  });
}
