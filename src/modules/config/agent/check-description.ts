import { readDocument } from '../../validation/classes.js';
import { type FieldProblem, isData, UNKNOWN_FIELD, valuesIn } from '../../validation/problems.js';
import { originProblems, skillEnvProblems } from '../skill-rules.js';
import { AgentDescription, AgentSpec, type Executor } from './description.js';
import { workingCopyProblems } from './working-copy-problems.js';

const LARGEST_SPEC = 256 * 1024;
const SECRET_KEY = /(token|secret|password|passwd|credentials?|authorization|(api|private)[_-]?key)$/i;
const READ_BY_RUNNER = /^spec($|\.(work|executor|workingCopy|skills)\b|\.placement(\.drainSeconds)?$)/;

/** Checks a whole description. `description` has its defaults, and is usable only when `problems` is empty. */
export function checkAgentDescription(value: unknown): {
  description: AgentDescription;
  problems: FieldProblem[];
} {
  const { instance: description, problems } = readDocument(AgentDescription, value, '');
  if (problems.length > 0 || !isData(value)) return { description, problems };
  const { spec } = description;
  if (Buffer.byteLength(JSON.stringify(value.spec)) > LARGEST_SPEC) {
    problems.push({ path: 'spec', message: 'is larger than 256 KiB' });
  }
  if (!spec.executor && spec.placement !== 'none') {
    problems.push({ path: 'spec.executor', message: 'is required unless placement is "none"' });
  }
  return {
    description,
    problems: [...problems, ...parameterProblems(spec.executor), ...runnerProblems(spec)],
  };
}

/**
 * Checks a stored revision as far as a runner reads it. The Control Plane has checked the rest, and a
 * newer one may know more fields, except in `workingCopy`, which it stores unread.
 */
export function checkRevision(value: unknown): { spec: AgentSpec; problems: FieldProblem[] } {
  const { instance: spec, problems } = readDocument(AgentSpec, value, 'spec');
  const relevant = problems.filter(({ path, message }) =>
    message === UNKNOWN_FIELD ? path.startsWith('spec.workingCopy.') : READ_BY_RUNNER.test(path),
  );
  return { spec, problems: relevant.length > 0 ? relevant : runnerProblems(spec) };
}

export function descriptionWarnings({ workingCopy }: AgentSpec): string[] {
  const reviewed = workingCopy && 'review' in workingCopy;
  return reviewed ? ["spec.workingCopy.review is ignored: review belongs to a task's type."] : [];
}

function parameterProblems(executor: Executor | undefined): FieldProblem[] {
  return [...valuesIn(executor?.params, 'spec.executor.params')].flatMap(({ value, path, key }) => {
    if (SECRET_KEY.test(key))
      return { path, message: 'names a secret. List it in placement.secrets instead' };
    if (typeof value === 'number' && !Number.isSafeInteger(value)) {
      return { path, message: 'must be a whole number. Put any other number in quotes' };
    }
    return [];
  });
}

function runnerProblems({ executor, skills, workingCopy }: AgentSpec): FieldProblem[] {
  const skillsOnly = executor?.kind === 'skills';
  return [
    ...(workingCopy ? workingCopyProblems(workingCopy) : []),
    ...originProblems('spec.skills.httpOrigins', skills?.httpOrigins ?? []),
    ...originProblems('spec.skills.mcpOrigins', skills?.mcpOrigins ?? []),
    ...(skillsOnly ? skillParameterProblems(executor) : []),
    ...(skillsOnly && !skills
      ? [{ path: 'spec.skills', message: 'is required when executor.kind is "skills"' }]
      : []),
  ];
}

function skillParameterProblems({ params: { env = {}, ...others } }: Executor): FieldProblem[] {
  const path = 'spec.executor.params';
  return [
    ...Object.keys(others).map((name) => ({ path: `${path}.${name}`, message: UNKNOWN_FIELD })),
    ...(isData(env)
      ? skillEnvProblems(`${path}.env`, env)
      : [{ path: `${path}.env`, message: 'must be a mapping' }]),
  ];
}
