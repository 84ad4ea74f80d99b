import { repositoryKey } from './agent/working-copy.js';
import { Optional, readAs, Required, section } from './documents/fields.js';
import { type FieldProblem, sentences } from './documents/problems.js';
import { flag, listOf, mapOf, matching, oneOf, text } from './documents/rules.js';
import { parseYaml } from './documents/yaml.js';
import { CodedError } from '../errors/errors.js';

const shellLine = matching(/\S/, 'a shell command (put a number, true or false in quotes)');
const serviceName = matching(
  /^[a-z0-9]([a-z0-9-]{0,29}[a-z0-9])?$/,
  'up to 31 lower-case letters, digits or inner dashes',
);
const variableName = matching(/^[A-Za-z_]\w{0,99}$/, "a variable's name");
const serviceValue = matching(
  /^([^{}]|\{\{|\}\}|\{(user|password|host|port|database)\})*$/,
  'text whose only placeholders are {user}, {password}, {host}, {port} and {database}',
);
const messageTemplate = matching(
  /^(?=\s*\S)([^{}\p{Cc}]|[\n\t]|\{(title|id)\}){1,2000}$/u,
  'text of up to 2000 characters, in quotes, whose only placeholders are {title} and {id}',
);

const RESERVED_VARIABLES = [
  /^(PATH|HOME|SHELL|ENV|BASH_ENV|PERL5OPT|RUBYOPT|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|REQUESTS_CA_BUNDLE)$/,
  /^(PYTHON(PATH|HOME|STARTUP|USERBASE)|NODE_(OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED))$/,
  /^(SSL_CERT_(FILE|DIR)|CURL_(CA_BUNDLE|HOME))$/,
  /^(LD|DYLD|XDG|GIT|GH|SSH|UV|PIP|FLEET|CLAUDE|ANTHROPIC|OPENAI|CODEX|OPENCODE|IAM|CONTROL_PLANE)_/,
  /^NPM_CONFIG_|_PROXY$/i,
];

export class TestService {
  @Required(text(63), "The fleet node's template for the service.")
  template!: string;

  @Optional(mapOf(variableName, serviceValue, 100), 'Variables that tell commands how to reach it.')
  env: ReadonlyMap<string, string> = new Map();
}

export class RunnerCheck {
  @Required(
    matching(
      /^[a-z0-9][a-z0-9._-]{0,62}$/,
      'up to 63 lower-case letters, digits, dots, dashes or underscores',
    ),
    'The name under which its result is reported.',
  )
  name!: string;

  @Required(shellLine, 'A shell command. It passes when it exits with 0.')
  run!: string;

  @Optional(listOf(serviceName, 10), 'The services that it needs.')
  services: readonly string[] = [];
}

export class CommitSection {
  @Optional(messageTemplate, "The message of the daemon's commits, with {title} and {id} for the task's.")
  message?: string;

  @Optional(flag, 'Whether each attempt goes out as one commit.')
  squash: boolean = false;
}

/** A repository's `.agents/runner.yaml`. */
export class RunnerFile {
  @Required(oneOf(1), 'The version of this format.')
  version!: 1;

  @Optional(listOf(repositoryKey, 50), 'Catalog keys of the repositories to place beside the copy.')
  neighbours: readonly string[] = [];

  @Optional(shellLine, "A shell command that runs before the agent's turn.")
  setup?: string;

  @Optional(mapOf(serviceName, section(TestService), 10), 'Test services, which the host must provide.')
  services: ReadonlyMap<string, TestService> = new Map();

  @Optional(listOf(section(RunnerCheck), 100), "Commands that run, in order, after the agent's turn.")
  checks: readonly RunnerCheck[] = [];

  @Optional(section(CommitSection), "What the forge's rules ask of commits.")
  commit?: CommitSection;
}

/** Throws `runner_config_invalid`, with the path of each mistake. */
export function parseRunnerFile(source: string): RunnerFile {
  const parsed = parseYaml(source, '$');
  refuse(parsed.problems);
  const { instance: file, problems } = readAs(RunnerFile, parsed.value ?? {}, '$');
  refuse(problems);
  refuse([
    ...repeats(file.neighbours, (index) => `$.neighbours[${index}]`),
    ...serviceProblems(file),
    ...checkProblems(file),
  ]);
  return file;
}

function refuse(problems: readonly FieldProblem[]): void {
  if (problems.length === 0) return;
  throw new CodedError('runner_config_invalid', `.agents/runner.yaml: ${sentences(problems).join(' ')}`);
}

function serviceProblems({ services }: RunnerFile): FieldProblem[] {
  const variables = [...services].flatMap(([service, { env }]) =>
    [...env.keys()].map((name) => ({ name, path: `$.services.${service}.env.${name}` })),
  );
  return [
    ...variables
      .filter(({ name }) => RESERVED_VARIABLES.some((pattern) => pattern.test(name)))
      .map(({ path }) => ({ path, message: 'is reserved for the host' })),
    ...repeats(
      variables.map(({ name }) => name),
      (index) => variables[index]?.path ?? '$.services',
    ),
  ];
}

function checkProblems({ checks, services }: RunnerFile): FieldProblem[] {
  return [
    ...repeats(
      checks.map(({ name }) => name),
      (index) => `$.checks[${index}].name`,
    ),
    ...checks.flatMap((check, index) =>
      check.services
        .filter((name) => !services.has(name))
        .map((name) => ({
          path: `$.checks[${index}].services`,
          message: `names "${name}", which $.services does not declare`,
        })),
    ),
  ];
}

function repeats(names: readonly string[], pathOf: (index: number) => string): FieldProblem[] {
  return names.flatMap((name, index) =>
    names.indexOf(name) < index ? { path: pathOf(index), message: `repeats "${name}"` } : [],
  );
}
