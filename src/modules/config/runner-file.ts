import { RepositoryKey } from './agent/working-copy.js';
import { readDocument } from '../validation/classes.js';
import {
  Choice,
  Dictionary,
  type Field,
  Flag,
  List,
  Nested,
  Optional,
  Pattern,
  Text,
} from '../validation/fields.js';
import { type FieldProblem, sentences } from '../validation/problems.js';
import { oddSpaceIn } from './documents/odd-spaces.js';
import { parseYaml } from './documents/yaml.js';
import { RunFailure } from '../errors/failure-table.js';

const ShellLine = (): Field => Pattern(/\S/, 'a shell command');
const InputPath = (): Field =>
  Pattern(
    /^(?!(.*\/)?\.\.(\/|$))(?![!/]|[./]*$)[^{}\\\p{Cc}]{1,500}$/u,
    'a path inside the repository, or a pattern with *, ** and ?',
  );
const ServiceName = (): Field =>
  Pattern(/^[a-z0-9]([a-z0-9-]{0,29}[a-z0-9])?$/, 'up to 31 lower-case letters, digits or inner dashes');
const VariableName = (): Field => Pattern(/^[A-Za-z_]\w{0,99}$/, "a variable's name");
const ServiceValue = (): Field =>
  Pattern(
    /^([^{}]|\{\{|\}\}|\{(user|password|host|port|database)\})*$/,
    'text whose only placeholders are {user}, {password}, {host}, {port} and {database}',
  );
const MessageTemplate = (): Field =>
  Pattern(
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
  /** The fleet node's template for the service. */
  @Text(63, 1) template!: string;

  /** Variables that tell commands how to reach it. */
  @Optional() @Dictionary(VariableName(), ServiceValue(), 100) env: ReadonlyMap<string, string> = new Map();
}

export class RunnerCheck {
  /** The name under which its result is reported. */
  @Pattern(/^[a-z0-9][a-z0-9._-]{0,62}$/, 'up to 63 lower-case letters, digits, dots, dashes or underscores')
  name!: string;

  /** A shell command. It passes when it exits with 0. */
  @ShellLine() run!: string;

  /** The services that it needs. */
  @Optional() @List(ServiceName(), 10) services: readonly string[] = [];
}

export class CommitSection {
  /** The message of the daemon's commits, with {title} and {id} for the task's. */
  @Optional() @MessageTemplate() message?: string;

  /** Whether each attempt goes out as one commit. */
  @Optional() @Flag() squash: boolean = false;
}

/** A repository's `.agents/runner.yaml`. */
export class RunnerFile {
  /** The version of this format. */
  @Choice(1) version!: 1;

  /** Catalog keys of the repositories to place beside the copy. */
  @Optional() @List(RepositoryKey(), 50) neighbours: readonly string[] = [];

  /** A shell command that runs before the agent's turn. */
  @Optional() @ShellLine() setup?: string;

  /** The files, folders and patterns on which the result of `setup` alone depends. */
  @Optional() @List(InputPath(), 200) setupInputs?: readonly string[];

  /** Test services, which the fleet node or the host provides. */
  @Optional() @Dictionary(ServiceName(), Nested(TestService), 10) services: ReadonlyMap<string, TestService> =
    new Map();

  /** Commands that run, in order, after the agent's turn. */
  @Optional() @List(Nested(RunnerCheck), 100) checks: readonly RunnerCheck[] = [];

  /** What the forge's rules ask of commits. */
  @Optional() @Nested(CommitSection) commit?: CommitSection;
}

/** Throws `runner_config_invalid`, with the path of each mistake. */
export function parseRunnerFile(source: string): RunnerFile {
  const parsed = parseYaml(source, '$');
  refuse(parsed.problems);
  const { instance: file, problems } = readDocument(RunnerFile, parsed.value ?? {}, '$');
  refuse(problems);
  refuse([
    ...repeats(file.neighbours, (index) => `$.neighbours[${index}]`),
    ...serviceProblems(file),
    ...checkProblems(file),
    ...commandProblems(file),
  ]);
  return file;
}

function refuse(problems: readonly FieldProblem[]): void {
  if (problems.length === 0) return;
  throw new RunFailure('runner_config_invalid', `.agents/runner.yaml: ${sentences(problems).join(' ')}`);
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

/** Outside quotes and comments, the shell would take an odd space for a part of a word. */
function commandProblems({ setup = '', checks }: RunnerFile): FieldProblem[] {
  const commands = [
    { path: '$.setup', command: setup },
    ...checks.map(({ run }, index) => ({ path: `$.checks[${index}].run`, command: run })),
  ];
  return commands.flatMap(({ path, command }) => {
    const space = oddSpaceIn(command.replace(/'[^']*'|"[^"]*"|(?<!\S)#.*|<<[^]*/g, ''));
    return space ? { path, message: `has ${space}. Replace it with a plain space` } : [];
  });
}

function repeats(names: readonly string[], pathOf: (index: number) => string): FieldProblem[] {
  return names.flatMap((name, index) =>
    names.indexOf(name) < index ? { path: pathOf(index), message: `repeats "${name}"` } : [],
  );
}
