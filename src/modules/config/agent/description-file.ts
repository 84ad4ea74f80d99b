import {
  childPath,
  type Data,
  type FieldProblem,
  isData,
  sentences,
  shapeProblems,
} from '../../validation/problems.js';
import { parseYaml } from '../documents/yaml.js';
import { SettingsError } from '../../errors/errors.js';
import type { Environment } from '../settings.js';
import { namesSecret } from '../skill-rules.js';
import { readTextFile, shownName } from '../text-file.js';
import { checkAgentDescription, descriptionWarnings } from './check-description.js';
import type { AgentDescription, AgentSpec } from './description.js';

export interface DescriptionFile {
  /** As written, with variables filled in and without defaults: what the Control Plane stores. */
  readonly document: { apiVersion: string; kind: string; key: string; spec: Data };
  /** The same, with defaults. */
  readonly description: AgentDescription;
  readonly warnings: readonly string[];
}

/** Reads an Agent description in YAML or JSON; `-` is standard input. A `SettingsError` names the file and the field. */
export async function readDescriptionFile(file: string, environment: Environment): Promise<DescriptionFile> {
  const refuse = (problems: readonly FieldProblem[]): void => {
    if (problems.length > 0)
      throw new SettingsError(...sentences(problems).map((line) => `${shownName(file)}: ${line}`));
  };
  const parsed = parseYaml(await readTextFile(file), '');
  refuse(parsed.problems);
  refuse(shapeProblems(parsed.value, ''));
  const unfilled: FieldProblem[] = [];
  const document = fillVariables(parsed.value, '', environment, unfilled);
  refuse(unfilled);
  const { description, problems } = checkAgentDescription(document);
  refuse(problems);
  return {
    document: document as DescriptionFile['document'],
    description,
    warnings: [...descriptionWarnings(description.spec), ...permissionWarnings(description.spec)].map(
      (line) => `${shownName(file)}: ${line}`,
    ),
  };
}

/** Taimen stores such a description too, and its agent still takes coding tasks. */
function permissionWarnings({ skills, identity }: AgentSpec): string[] {
  const namesSkills = skills?.local.length || skills?.protocols?.length;
  return namesSkills && !identity.permissions.includes('skills.execute')
    ? ['spec.skills needs skills.execute in spec.identity.permissions.']
    : [];
}

/** Replaces `${NAME}` in values. It is done after parsing, so that a variable cannot add fields. */
function fillVariables(
  value: unknown,
  path: string,
  environment: Environment,
  problems: FieldProblem[],
): unknown {
  const fill = (child: unknown, key: string | number): unknown =>
    fillVariables(child, childPath(path, key), environment, problems);
  if (Array.isArray(value)) return value.map(fill);
  if (isData(value))
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, fill(child, key)]));
  if (typeof value !== 'string') return value;
  return value.replace(/(\$?)\$\{([A-Z_][A-Z0-9_]*)\}/g, (written, escape: string, name: string) => {
    if (escape) return written.slice(1);
    const fault = namesSecret(name) ? 'names a secret' : environment[name] === undefined && 'is not set';
    if (fault)
      problems.push({
        path,
        message: `uses ${written}, which ${fault}. Write $${written} to keep the text as it is`,
      });
    return environment[name] ?? '';
  });
}
