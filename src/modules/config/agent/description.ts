import { USUAL_RUNNER_PERMISSIONS } from '../../protocol/permissions.js';
import {
  Choice,
  type Field,
  Flag,
  Int,
  List,
  Nested,
  Optional,
  Pattern,
  PlainObject,
  Text,
  WordOr,
} from '../../validation/fields.js';
import type { Data } from '../../validation/problems.js';
import { type WorkingCopy, WorkingCopyField } from './working-copy.js';

const ShortText = (): Field => Text(200, 1);
const Texts = (): Field => List(Text(2000, 1), 200);
const Label = (): Field => Pattern(/^[\w./-]{1,253}(=[\w.-]{0,63})?$/, 'a label, as name or name=value');
const SecretName = (): Field =>
  Pattern(
    /^[A-Za-z0-9][\w.-]{0,62}$/,
    'a file name of up to 63 letters, digits, dots, dashes or underscores',
  );

export class IamIdentity {
  /** Audiences for which the agent may get a token. */
  @Optional() @Texts() audiences: readonly string[] = [];

  /** The most scopes that its tokens may carry. */
  @Optional() @Texts() scopeCeiling: readonly string[] = [];
}

export class Identity {
  /** The kind of principal. */
  @Optional() @Choice('agent', 'service') kind: 'agent' | 'service' = 'agent';

  /** What its key may do. Serving skills needs skills.execute. Default: all that a runner needs. */
  @Optional() @List(ShortText(), 200, 1) permissions: readonly string[] = USUAL_RUNNER_PERMISSIONS;

  /** Roles that it holds. */
  @Optional() @Texts() roles: readonly string[] = [];

  /** Capabilities that tasks may require. */
  @Optional() @Texts() capabilities: readonly string[] = [];

  /** Limits on its IAM tokens. */
  @Optional() @Nested(IamIdentity) iam?: IamIdentity;
}

export class WorkSection {
  /** Take only tasks of this Control Plane workspace. */
  @Optional() @ShortText() workspace?: string;

  /** Take only tasks of this project. */
  @Optional() @ShortText() project?: string;

  /** Include the project's subprojects. */
  @Optional() @Flag() includeSubprojects: boolean = false;

  /** Take only tasks assigned to this agent. Always true with a catalog. */
  @Optional() @Flag() onlyAssigned: boolean = true;

  /** Keys of the task types to take; empty means any. */
  @Optional() @List(ShortText(), 50) taskTypes: readonly string[] = [];
}

export class Executor {
  /** The adapter, built in or from a plugin, or "skills" for an agent that takes no coding tasks. */
  @ShortText() kind!: string;

  /** The image that runs the agent, by tag or digest. */
  @Optional() @Text(255, 1) image?: string;

  /** Conventions added to every prompt. */
  @Optional() @Text(65_536) instructions?: string;

  /** The adapter's parameters. The adapter checks them when the runner starts. */
  @Optional() @PlainObject() params: Data = {};
}

export class Skills {
  /** Protocols to serve. Default: local, when local skills are named. */
  @Optional() @Texts() protocols?: readonly string[];

  /** Local skills: entry points or packages. */
  @Optional() @Texts() local: readonly string[] = [];

  /** Origins that http skills may call. */
  @Optional() @Texts() httpOrigins: readonly string[] = [];

  /** Origins that mcp skills may call. */
  @Optional() @Texts() mcpOrigins: readonly string[] = [];

  /** Audiences for which a skill may get a token. */
  @Optional() @Texts() audiences: readonly string[] = [];

  /** Skill calls at once. */
  @Optional() @Int(1, 32) concurrency: number = 1;

  /** Skills that the agent may invoke. Only the Control Plane reads this. */
  @Optional() @Texts() invoke: readonly string[] = [];
}

export class Resources {
  /** Processor cores for each replica. */
  @Optional() @Int(1, 1024) cpus?: number;

  /** Memory for each replica, in MiB. */
  @Optional() @Int(64, 262_144) memoryMb?: number;
}

export class Placement {
  /** Labels that a node must have. */
  @Optional() @List(Label(), 50) requires: readonly string[] = [];

  /** Secrets that appear as files under /run/secrets. */
  @Optional() @List(SecretName(), 50) secrets: readonly string[] = [];

  /** What each replica needs, and may use at the most. */
  @Optional() @Nested(Resources) resources: Resources = new Resources();

  /** How many runners serve this agent. */
  @Optional() @Int(0, 20) replicas: number = 1;

  /** How long runs may go on after a stop signal. */
  @Optional() @Int(0, 14_400) drainSeconds: number = 14_400;
}

export class AgentSpec {
  /** The name that people see. */
  @ShortText() displayName!: string;

  /** What the agent is for. */
  @Optional() @Text(2000) description?: string;

  /** Its principal and rights. Taimen requires it; the built-in server does not. */
  @Optional() @Nested(Identity) identity: Identity = new Identity();

  /** Which tasks it takes. */
  @Optional() @Nested(WorkSection) work: WorkSection = new WorkSection();

  /** What does the work. Required unless placement is "none". */
  @Optional() @Nested(Executor) executor?: Executor;

  /** One repository, or a catalog from which each task picks. */
  @Optional() @WorkingCopyField() workingCopy?: WorkingCopy;

  /** The skills that it serves. */
  @Optional() @Nested(Skills) skills?: Skills;

  /** Where it runs; "none" if you start it yourself. */
  @Optional() @WordOr('none', Nested(Placement)) placement: Placement | 'none' = new Placement();

  /** A stopped agent takes no work. */
  @Optional() @Choice('running', 'stopped') state: 'running' | 'stopped' = 'running';

  /** Keys of connections. The runner does not read them. */
  @Optional() @Texts() connections: readonly string[] = [];
}

export class AgentDescription {
  /** The version of this format. */
  @Choice('taimen.ai/v1') apiVersion!: string;

  /** The kind of object. */
  @Choice('Agent') kind!: string;

  /** The agent's lasting name. */
  @Pattern(/^[a-z0-9][a-z0-9-]{1,62}$/, '2 to 63 lower-case letters, digits or dashes, with no dash first')
  key!: string;

  /** The description itself. Each change to it makes a revision. */
  @Nested(AgentSpec) spec!: AgentSpec;
}
