import { Optional, Required, section } from '../documents/fields.js';
import type { Data } from '../documents/problems.js';
import { data, either, flag, listOf, matching, oneOf, text, whole } from '../documents/rules.js';
import { type WorkingCopy, workingCopy } from './working-copy.js';

const name = text(200);
const names = listOf(text(2000), 200);
const label = matching(/^[\w./-]{1,253}(=[\w.-]{0,63})?$/, 'a label, as name or name=value');
const secretName = matching(
  /^[A-Za-z0-9][\w.-]{0,62}$/,
  'a file name of up to 63 letters, digits, dots, dashes or underscores',
);

export class IamIdentity {
  @Optional(names, 'Audiences for which the agent may get a token.')
  audiences: readonly string[] = [];

  @Optional(names, 'The most scopes that its tokens may carry.')
  scopeCeiling: readonly string[] = [];
}

export class Identity {
  @Required(oneOf('agent', 'service'), 'The kind of principal.')
  kind!: 'agent' | 'service';

  @Required(listOf(name, 200, 1), 'What its key may do. Serving skills needs skills.execute.')
  permissions!: readonly string[];

  @Optional(names, 'Roles that it holds.')
  roles: readonly string[] = [];

  @Optional(names, 'Capabilities that tasks may require.')
  capabilities: readonly string[] = [];

  @Optional(section(IamIdentity), 'Limits on its IAM tokens.')
  iam?: IamIdentity;
}

export class WorkSection {
  @Optional(name, 'Take only tasks of this Control Plane workspace.')
  workspace?: string;

  @Optional(name, 'Take only tasks of this project.')
  project?: string;

  @Optional(flag, "Include the project's subprojects.")
  includeSubprojects: boolean = false;

  @Optional(flag, 'Take only tasks assigned to this agent. Always true with a catalog.')
  onlyAssigned: boolean = true;

  @Optional(listOf(name, 50), 'Keys of the task types to take; empty means any.')
  taskTypes: readonly string[] = [];
}

export class Executor {
  @Required(
    name,
    'The adapter, built in or from a plugin, or "skills" for an agent that takes no coding tasks.',
  )
  kind!: string;

  @Optional(text(255), 'The image that runs the agent, by tag or digest.')
  image?: string;

  @Optional(text(65_536, 0), 'Conventions added to every prompt.')
  instructions?: string;

  @Optional(data, "The adapter's parameters. The adapter checks them when the runner starts.")
  params: Data = {};
}

export class Skills {
  @Optional(names, 'Protocols to serve. Default: local, when local skills are named.')
  protocols?: readonly string[];

  @Optional(names, 'Local skills: entry points or packages.')
  local: readonly string[] = [];

  @Optional(names, 'Origins that http skills may call.')
  httpOrigins: readonly string[] = [];

  @Optional(names, 'Origins that mcp skills may call.')
  mcpOrigins: readonly string[] = [];

  @Optional(names, 'Audiences for which a skill may get a token.')
  audiences: readonly string[] = [];

  @Optional(whole(1, 32), 'Skill calls at once.')
  concurrency: number = 1;

  @Optional(names, 'Skills that the agent may invoke. Only the Control Plane reads this.')
  invoke: readonly string[] = [];
}

export class Resources {
  @Optional(whole(1, 1024), 'Processor cores for each replica.')
  cpus?: number;

  @Optional(whole(64, 262_144), 'Memory for each replica, in MiB.')
  memoryMb?: number;
}

export class Placement {
  @Optional(listOf(label, 50), 'Labels that a node must have.')
  requires: readonly string[] = [];

  @Optional(listOf(secretName, 50), 'Secrets that appear as files under /run/secrets.')
  secrets: readonly string[] = [];

  @Optional(section(Resources), 'What each replica needs, and may use at the most.')
  resources: Resources = new Resources();

  @Optional(whole(0, 20), 'How many runners serve this agent.')
  replicas: number = 1;

  @Optional(whole(0, 14_400), 'How long runs may go on after a stop signal.')
  drainSeconds: number = 14_400;
}

export class AgentSpec {
  @Required(name, 'The name that people see.')
  displayName!: string;

  @Optional(text(2000, 0), 'What the agent is for.')
  description?: string;

  @Required(section(Identity), 'Its principal and rights.')
  identity!: Identity;

  @Optional(section(WorkSection), 'Which tasks it takes.')
  work: WorkSection = new WorkSection();

  @Optional(section(Executor), 'What does the work. Required unless placement is "none".')
  executor?: Executor;

  @Optional(workingCopy, 'One repository, or a catalog from which each task picks.')
  workingCopy?: WorkingCopy;

  @Optional(section(Skills), 'The skills that it serves.')
  skills?: Skills;

  @Optional(either(oneOf('none'), section(Placement)), 'Where it runs; "none" if you start it yourself.')
  placement: Placement | 'none' = new Placement();

  @Optional(oneOf('running', 'stopped'), 'A stopped agent takes no work.')
  state: 'running' | 'stopped' = 'running';

  @Optional(names, 'Keys of connections. The runner does not read them.')
  connections: readonly string[] = [];
}

export class AgentDescription {
  @Required(oneOf('taimen.ai/v1'), 'The version of this format.')
  apiVersion!: string;

  @Required(oneOf('Agent'), 'The kind of object.')
  kind!: string;

  @Required(
    matching(/^[a-z0-9][a-z0-9-]{1,62}$/, '2 to 63 lower-case letters, digits or dashes, with no dash first'),
    "The agent's lasting name.",
  )
  key!: string;

  @Required(section(AgentSpec), 'The description itself. Each change to it makes a revision.')
  spec!: AgentSpec;
}
