import { identity, signingKey } from './commit-settings.js';
import { network } from './network-setting.js';
import * as kind from './setting-kinds.js';

export interface Declaration<Value> {
  readonly variable: string;
  readonly kind: kind.Kind<NonNullable<Value>>;
  /** The default, written as an operator would write it. Without one, an unset variable reads as null. */
  readonly fallback: string | null;
  readonly meaning: string;
  /** Its value is never repeated in a message, and is masked wherever it turns up. */
  readonly secret?: boolean;
}

function setting<Value>(
  variable: string,
  type: kind.Kind<NonNullable<Value>>,
  fallback: string,
  meaning: string,
): Declaration<Value> {
  return { variable, kind: type, fallback, meaning };
}

function optional<Value>(
  variable: string,
  type: kind.Kind<NonNullable<Value>>,
  meaning: string,
): Declaration<Value | null> {
  return { variable, kind: type, fallback: null, meaning };
}

function secret(variable: string, meaning: string, type = kind.text): Declaration<string | null> {
  return { ...optional(variable, type, meaning), secret: true };
}

const CP = 'CONTROL_PLANE_';
const AGENT = 'CONTROL_PLANE_AGENT_';
const SKILLS = 'CONTROL_PLANE_SKILLS_';

const remoteName = kind.matching(/^\w[\w.-]*$/, "a remote's name in the mirror, such as origin");
const uuid = kind.matching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, 'a UUID');

/** Every variable that the daemon reads, by topic. An adapter declares its own. */
// prettier-ignore
export const DECLARATIONS = {
  connection: {
    server: optional(`${CP}SERVER`, kind.httpUrl, 'Address of the Control Plane. `cpa run` needs it; other commands find the built-in one.'),
    apiKey: secret(`${CP}API_KEY`, 'Bearer key, used when IAM is not set.'),
    retryWindow: setting(`${AGENT}RETRY_WINDOW`, kind.seconds(), '300', 'How long a repeatable call is retried; 0 turns retries off.'),
    configHome: setting('XDG_CONFIG_HOME', kind.path, '~/.config', 'Holds `iam/credentials.json` and `control-plane/credentials.json`.'),
  },
  iam: {
    url: optional(`${CP}IAM_URL`, kind.httpUrl, 'Address of IAM. Setting it selects IAM over the bearer key.'),
    tenant: optional(`${CP}IAM_TENANT`, kind.text, 'Selects the stored token; required with the address.'),
    audience: setting(`${CP}IAM_AUDIENCE`, kind.text, 'control-plane', 'Audience of the access token.'),
    scopes: setting(`${CP}IAM_SCOPES`, kind.list, '', 'Scopes to ask for; empty asks for all that the token allows.'),
    token: secret('IAM_PLATFORM_ACCESS_TOKEN', 'The platform access token.'),
    credentialMode: optional('IAM_CREDENTIAL_MODE', kind.text, 'Must be `environment` or `ci` when the token is given as a variable.'),
    principal: optional('IAM_PRINCIPAL', kind.text, 'Picks one of several stored tokens.'),
  },
  host: {
    dataDir: setting(`${CP}DATA_DIR`, kind.path, '~/.control-plane-agent', 'State of `up`, `serve` and `exec`, and the default home of the pool.'),
    databaseUrl: secret(`${CP}DATABASE_URL`, 'PostgreSQL for the built-in server. Unset, it uses SQLite in the data folder.', kind.matching(/^postgres(ql)?:\/\//, 'a postgres:// address')),
    keepDays: setting(`${CP}KEEP_DAYS`, kind.integer(1, 36_500), '90', "Days for which the built-in server keeps events, and a finished task's transcripts and tool calls. An open task loses nothing."),
    operatorKeyFile: optional(`${CP}OPERATOR_KEY_FILE`, kind.path, "A file, such as a mounted secret, with the built-in server's operator key. Unset, the server makes one."),
    runnerKeyFile: optional(`${CP}RUNNER_KEY_FILE`, kind.path, 'The same for the key of runners that have no Agent description.'),
    address: setting(`${AGENT}HOST`, kind.matching(/^[\w.:-]+$/, 'an IP address or a host name'), '127.0.0.1', 'Address of the listener for probes, metrics and the built-in server.'),
    port: setting(`${AGENT}PORT`, kind.integer(0, 65_535), '8787', 'Port of the listener; 0 picks a free one.'),
    publicUrl: optional(`${CP}PUBLIC_URL`, kind.httpUrl, 'The address at which people reach the built-in server, if not the listener.'),
    logLevel: setting(`${CP}LOG_LEVEL`, kind.choice('debug', 'info', 'warn', 'error', 'silent'), 'info', 'The least level that is logged.'),
  },
  runner: {
    mode: setting(`${AGENT}CONFIG`, kind.choice('auto', 'revision', 'env'), 'auto', 'Where the profile comes from: the Agent description, the variables, or the description if there is one.'),
    whenStopped: setting(`${AGENT}WHEN_STOPPED`, kind.choice('exit', 'wait'), 'exit', 'What `run` does when its agent is stopped or retired. `wait` suits a supervisor that restarts every exit, such as Kubernetes.'),
    concurrency: setting(`${AGENT}CONCURRENCY`, kind.integer(1, 256), '1', 'Runs at once.'),
    poll: setting(`${AGENT}POLL`, kind.seconds(0.01), '5', 'Pause between looks at an empty queue.'),
    events: setting(`${AGENT}EVENTS`, kind.toggle, 'on', 'Wake on the event stream instead of waiting for the next look.'),
    lease: setting(`${AGENT}LEASE_SECONDS`, kind.integer(10, 3600), '300', 'Life of the session and of each claim; renewed after a fifth of it.'),
    backoff: setting(`${AGENT}BACKOFF_SECONDS`, kind.seconds(), '30', 'Pause before a task is tried again; it doubles with each failure, up to 60 times this.'),
    owedPushWindow: setting(`${AGENT}OWED_PUSH_SECONDS`, kind.seconds(), '21600', 'How long a push may stay owed before its task is blocked.'),
    controlPoll: setting(`${AGENT}CONTROL_POLL_SECONDS`, kind.seconds(0.01), '15', 'How often a run is read for a cancel request; 30 at the most.'),
    stallWarn: setting(`${AGENT}STALL_WARN_SECONDS`, kind.seconds(), '600', 'Quiet time before a `stall` checkpoint; 0 turns it off.'),
    stallStop: setting(`${AGENT}STALL_STOP_SECONDS`, kind.seconds(), '1800', 'Quiet time before the run fails with `no_progress`; 0 turns it off.'),
    actionMax: setting(`${AGENT}ACTION_MAX_SECONDS`, kind.seconds(), '3600', 'The same limit while a tool call is still open.'),
    services: setting(`${AGENT}SERVICES`, kind.choice('fleet', 'host'), 'fleet', 'Who provides the test services of `.agents/runner.yaml`. With `host`, you do. With `fleet`, the node does, and with no node a task that needs any is blocked.'),
    publishHook: optional(`${AGENT}PUBLISH_HOOK`, kind.commandLine, 'A command that may veto each push.'),
  },
  agent: {
    plugins: setting(`${AGENT}PLUGINS`, kind.list, '', 'Package names or paths of plugins.'),
    models: optional(`${AGENT}MODELS`, kind.list, 'The models that a task may choose. Default: any.'),
    passEnv: setting(`${AGENT}PASS_ENV`, kind.list, '', 'Further variables that the agent may see.'),
    sandbox: setting(`${AGENT}SANDBOX`, kind.choice('auto', 'required', 'bubblewrap', 'landlock', 'off'), 'auto', 'What contains the agent, `setup` and checks. `auto` and `required` take the best that works, and refuse to start with none.'),
    sandboxReadable: setting(`${AGENT}SANDBOX_READABLE`, kind.list, '', 'Further paths that the sandbox shows read-only.'),
    sandboxWritable: setting(`${AGENT}SANDBOX_WRITABLE`, kind.list, '', 'Further paths that the sandbox shows writable.'),
    sandboxHidden: setting(`${AGENT}SANDBOX_HIDDEN`, kind.list, '', 'Further paths that the sandbox hides.'),
    network: setting(`${AGENT}NETWORK`, network, 'open', 'Or the only hosts that a run may reach. `registries` stands for the usual package registries, and `public` for any public address.'),
    runtimeDir: optional(`${AGENT}RUNTIME_DIR`, kind.path, 'Task inputs and raw logs. Default: `.runtime` in the pool, or `runtime` in the data folder.'),
    logRetentionDays: setting(`${AGENT}LOG_RETENTION_DAYS`, kind.integer(1, 3650), '14', 'Age at which raw logs are deleted, and the pool forgets a task whose work is on the forge.'),
    pause: setting(`${AGENT}PAUSE_SECONDS`, kind.seconds(), '60', 'Pause of the adapter after a quota, credential or provider failure; it doubles with each one, up to 30 times this.'),
    contextBudget: setting(`${CP}CONTEXT_BUDGET_CHARS`, kind.integer(0, 1_000_000), '12000', 'Size of the memory section of a prompt.'),
    traceTranscript: setting(`${CP}TRACE_TRANSCRIPT`, kind.toggle, 'on', 'Post the transcript artifact.'),
    traceActions: setting(`${CP}TRACE_ACTIONS`, kind.toggle, 'on', 'Record each tool call as an action.'),
    traceToolResults: setting(`${CP}TRACE_TOOL_RESULTS`, kind.toggle, 'on', 'Keep tool output in the transcript.'),
  },
  budget: {
    taskUsd: optional(`${CP}BUDGET_TASK_USD`, kind.dollars, 'Cap on a task over all its runs. At the cap its turn is stopped, and it waits for a person.'),
    taskTokens: optional(`${CP}BUDGET_TASK_TOKENS`, kind.integer(1, 1e12), 'The same in tokens, in and out, for models with no price.'),
    dayUsd: optional(`${CP}BUDGET_DAY_USD`, kind.dollars, 'Cap on a day in UTC. At the cap turns are stopped, and no task is taken until midnight.'),
  },
  pool: {
    root: optional(`${AGENT}WORKTREE_ROOT`, kind.path, 'Folder of the working copies. Default: `worktrees` in the data folder.'),
    mirrors: optional(`${AGENT}MIRRORS`, kind.path, "Folder of the runner's own mirrors. Default: `.mirrors` in the pool."),
    keepWorkspaces: setting(`${AGENT}KEEP_WORKSPACES`, kind.toggle, 'off', 'Keep a copy after a successful run.'),
    maxWorkspaces: setting(`${AGENT}MAX_WORKSPACES`, kind.integer(0, 100_000), '8', 'Idle task folders kept for each repository.'),
    maxDisk: optional(`${AGENT}MAX_DISK`, kind.size, 'Budget for all task folders, spares and the runner\'s own mirrors.'),
    minFreeDisk: setting(`${AGENT}MIN_FREE_DISK`, kind.size, '1GB', 'No task is claimed with less free space than this.'),
    spares: setting(`${AGENT}SPARES`, kind.toggle, 'on', 'Recycle released trees, so that the next task starts at once.'),
    setupAhead: setting(`${AGENT}SETUP_AHEAD`, kind.choice('auto', 'on', 'off'), 'auto', 'Run `setup` in spares, before a task comes. `auto` does not when there are services, or when `PASS_ENV` or `VIRTUAL_ENV` is set.'),
    keepPaths: setting(`${AGENT}KEEP_PATHS`, kind.list, '', 'Ignored folders, such as a build cache, that one task leaves to the next.'),
    fetchTimeout: setting(`${AGENT}FETCH_SECONDS`, kind.seconds(0.1), '120', 'How long a clone or fetch may make no progress.'),
    pushTimeout: setting(`${AGENT}PUSH_SECONDS`, kind.seconds(0.1), '300', 'How long a push may make no progress.'),
  },
  forge: {
    committer: optional(`${AGENT}COMMITTER`, identity, "`Name <address>` on the daemon's commits and merges and, when set, on the agent's. Default: `control-plane-agent <agent@control-plane.local>`."),
    signingKey: optional(`${AGENT}SIGNING_KEY`, signingKey, "An SSH key's path or an OpenPGP key's id. Every outgoing commit is signed with it."),
    mergeMethod: setting(`${CP}MERGE_METHOD`, kind.choice('merge', 'squash', 'rebase'), 'merge', 'How an approved branch gets to its target. `rebase` fast-forwards where it can.'),
    deleteMerged: optional(`${CP}DELETE_MERGED`, kind.toggle, "Delete a task's branch on the forge once it is merged. Default: on with pull requests, else off."),
    token: secret('FORGE_TOKEN', "The forge's access token. It goes to one host, and over HTTPS except on loopback."),
    tokenFile: optional('FORGE_TOKEN_FILE', kind.path, 'A file with that token, which outranks the variable. It is read for each use, so it can rotate.'),
    host: optional('FORGE_HOST', kind.matching(/^([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i, 'a host with its port if any, such as git.example.com:8443'), "The host that gets the token. Default: the repository's."),
    kind: optional(`${CP}FORGE`, kind.text, "`github`, `gitlab`, `gitea` or a plugin's name. Default: known for the well-known hosts, and asked of any other."),
    apiUrl: optional(`${CP}FORGE_URL`, kind.matching(/^(https:\/\/[^\s/@]+|http:\/\/(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?)(\/[^\s?#]*)?$/i, 'an https address, or an http one on loopback'), "The address of the forge's API. Default: it follows from the repository's address."),
    appId: optional(`${CP}GITHUB_APP_ID`, kind.text, 'A GitHub App to act as, in place of a token.'),
    appKeyFile: optional(`${CP}GITHUB_APP_KEY_FILE`, kind.path, "That App's private key."),
    pullRequests: setting(`${CP}PULL_REQUESTS`, kind.toggle, 'off', 'Review and merge on the forge: each hand-in opens or updates a pull request.'),
    issueLabel: optional(`${CP}ISSUE_LABEL`, kind.matching(/^[^,]+$/, 'one label, with no comma'), 'Open issues with this label become tasks.'),
    users: setting(`${CP}FORGE_USERS`, kind.list, '', 'The accounts whose labels and comments count. Default: whoever may write, except bots.'),
    pollSeconds: setting(`${CP}FORGE_POLL`, kind.seconds(1), '30', 'Seconds between looks at the forge.'),
    webhookSecret: secret(`${CP}FORGE_WEBHOOK_SECRET`, 'Turns on `/webhooks/forge`, at which a signed delivery starts a look at once.'),
  },
  notify: {
    url: secret(`${CP}NOTIFY_URL`, 'Gets a POST when a task needs a person or ends, and when work stops.', kind.webhookUrl),
    command: optional(`${CP}NOTIFY_COMMAND`, kind.commandLine, 'A command that reads each such notification on standard input.'),
    secret: secret(`${CP}NOTIFY_SECRET`, 'Signs each POST with HMAC-SHA256.'),
  },
  fleet: {
    url: optional('FLEET_SERVICES_URL', kind.httpUrl, 'Where the node hands out test services.'),
    tokenFile: optional('FLEET_SERVICES_TOKEN_FILE', kind.path, 'The file with the token for that address.'),
    replica: optional('FLEET_REPLICA', kind.integer(0, 99), "This runner's number among its agent's."),
    agentKey: optional(`${AGENT}KEY`, kind.text, "The agent's key, for a runner that has no Agent description."),
  },
  skillHost: {
    mcpServers: setting(`${SKILLS}MCP_SERVERS`, kind.jsonObject, '{}', 'Stdio MCP servers, as `{name: {command, args, env}}`.'),
    passEnv: setting(`${SKILLS}PASS_ENV`, kind.list, '', "Further variables for local skills alone. They always get `SKILL_*` and the server's address. Name `IAM_PLATFORM_ACCESS_TOKEN` or `CONTROL_PLANE_API_KEY` to lend them the runner's credential."),
    privateHosts: setting(`${SKILLS}PRIVATE_HOSTS`, kind.list, '', 'Hosts that may resolve to addresses that are not public.'),
  },
  /** An Agent description replaces all of these. */
  profile: {
    adapter: optional(`${AGENT}ADAPTER`, kind.text, 'The adapter that runs tasks. `up` and `exec` default to an installed agent CLI.'),
    onlyAssigned: setting(`${AGENT}ONLY_ASSIGNED`, kind.toggle, 'off', 'Take only tasks assigned to this principal.'),
    workspace: optional(`${AGENT}WORKSPACE`, uuid, "Take only tasks of this Control Plane workspace. It is not the pool's folder."),
    project: optional(`${AGENT}PROJECT`, uuid, 'Take only tasks of this project.'),
    subprojects: setting(`${AGENT}SUBPROJECTS`, kind.toggle, 'off', "Include the project's subprojects."),
    drainSeconds: optional(`${AGENT}DRAIN_SECONDS`, kind.seconds(), 'How long runs may go on after a stop signal. Default: until they end.'),
    checks: optional(`${AGENT}CHECKS`, kind.toggle, 'Run the checks of `.agents/runner.yaml` before hand-in. Default: on for `up` and `exec`, off for `run`.'),
    repo: optional(`${AGENT}REPO`, kind.text, 'Path of your mirror of the repository, or the URL of its forge.'),
    repoDir: optional(`${AGENT}REPO_DIR`, kind.text, "The copy's folder in a task folder. Default: the repository's name."),
    pushRemote: optional(`${AGENT}PUSH_REMOTE`, remoteName, "The mirror's remote for fetching the base and pushing task branches."),
    baseRef: setting(`${AGENT}BASE_REF`, kind.text, 'HEAD', 'The branch that tasks start from.'),
    neighbours: setting(`${AGENT}NEIGHBOURS`, kind.list, '', 'Pairs of `submodule-path=mirror-or-URL`.'),
    superproject: optional(`${AGENT}SUPERPROJECT`, kind.text, 'Mirror or URL of the repository that pins the neighbours.'),
    superprojectRef: setting(`${AGENT}SUPERPROJECT_REF`, kind.text, 'HEAD', 'The ref from which pins are read.'),
    superprojectRemote: optional(`${AGENT}SUPERPROJECT_REMOTE`, remoteName, "The remote from which the superproject's mirror is refreshed."),
    skillProtocols: optional(`${SKILLS}PROTOCOLS`, kind.list, 'Skill protocols to serve. Default: `local` when local skills are named.'),
    skillLocal: setting(`${SKILLS}LOCAL_PACKAGES`, kind.list, '', 'Local skills: entry points or packages.'),
    skillHttpOrigins: setting(`${SKILLS}HTTP_ALLOWED_ORIGINS`, kind.list, '', 'Origins that `http` skills may call.'),
    skillMcpOrigins: setting(`${SKILLS}MCP_ALLOWED_ORIGINS`, kind.list, '', 'Origins that `mcp` skills may call.'),
    skillAudiences: setting(`${SKILLS}ALLOWED_AUDIENCES`, kind.list, '', 'Audiences for which a skill may get a token.'),
    skillConcurrency: setting(`${SKILLS}CONCURRENCY`, kind.integer(0, 32), '1', 'Skill calls at once; 0 runs them only when no task is in work.'),
    skillEnv: setting(`${SKILLS}LOCAL_ENV`, kind.jsonObject, '{}', 'Variables for local skills; no secrets.'),
  },
};
