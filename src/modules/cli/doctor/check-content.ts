import { messageOf } from '../../errors/errors.js';
import { parseRunnerFile } from '../../config/runner-file.js';
import type { Settings } from '../../config/settings.js';
import type { Mirror } from '../../mirror/mirror.js';
import { findProgram } from '../../process/find-program.js';
import { failure, type Finding, ok, warning } from './findings.js';

const RUNNER_FILE = '.agents/runner.yaml';

/** What a repository's base asks of the runner. */
export async function checkContent(
  check: string,
  { environment, runner }: Settings,
  mirror: Mirror,
  commit: string,
  runsChecks: boolean,
): Promise<Finding[]> {
  const [runnerFile, attributes] = await Promise.all(
    [RUNNER_FILE, '.gitattributes'].map((path) => mirror.readFile(commit, path)),
  );
  const lacksLfs =
    /^[^#\n]*filter=lfs/m.test(String(attributes)) && !findProgram('git-lfs', environment.PATH);
  return [
    ...(runnerFile
      ? [checkRunnerFile(check, runnerFile.toString(), runsChecks, runner.services === 'host')]
      : []),
    ...(lacksLfs ? [failure(check, 'It uses Git LFS, which is not installed.', 'Install git-lfs.')] : []),
  ];
}

function checkRunnerFile(check: string, source: string, runsChecks: boolean, hasServices: boolean): Finding {
  try {
    const { services, checks } = parseRunnerFile(source);
    if (services.size > 0 && !hasServices) {
      const fix =
        'Provide them on the host and set CONTROL_PLANE_AGENT_SERVICES=host, or remove that section.';
      return failure(check, `${RUNNER_FILE} declares services, so every task is blocked.`, fix);
    }
    if (runsChecks || checks.length === 0) return ok(check, `${RUNNER_FILE} is valid.`);
    const fix = 'Set CONTROL_PLANE_AGENT_CHECKS=on, or checks: true in workingCopy.';
    return warning(check, `${RUNNER_FILE} has checks, which this runner does not run.`, fix);
  } catch (error) {
    return failure(check, messageOf(error), 'Correct the file on the base branch.');
  }
}
