import type { PoolConfig, RepositoryConfig } from '../../config/profile.js';
import { readRunnerFile, RUNNER_FILE } from '../../config/read-runner-file.js';
import { messageOf } from '../../errors/errors.js';
import { parseRunnerFile, type RunnerFile } from '../../config/runner-file.js';
import type { Settings } from '../../config/settings.js';
import type { Mirror } from '../../mirror/mirror.js';
import { neighboursInCatalog } from '../../neighbour/neighbour-pins.js';
import { findProgram } from '../../process/find-program.js';
import { checkSetup } from './check-setup.js';
import { failure, type Finding, ok, warning } from './findings.js';

/** What a repository's base asks of the runner. */
export async function checkContent(
  check: string,
  settings: Settings,
  mirror: Mirror,
  commit: string,
  runsChecks: boolean,
): Promise<Finding[]> {
  const [runnerFile, attributes] = await Promise.all(
    [RUNNER_FILE, '.gitattributes'].map((path) => mirror.readFile(commit, path)),
  );
  const lacksLfs =
    /^[^#\n]*filter=lfs/m.test(String(attributes)) && !findProgram('git-lfs', settings.environment.PATH);
  return [
    ...(runnerFile
      ? await checkRunnerFile(check, settings, runnerFile.toString(), runsChecks, (file) =>
          checkSetup(check, settings, file, mirror, commit),
        )
      : []),
    ...(lacksLfs ? [failure(check, 'It uses Git LFS, which is not installed.', 'Install git-lfs.')] : []),
  ];
}

/** A runner file that cannot be read is left to `checkContent`. */
export async function checkCatalogNeighbours(
  check: string,
  pool: PoolConfig,
  repository: RepositoryConfig,
  mirror: Mirror,
  commit: string,
): Promise<Finding[]> {
  if (repository.key === null) return [];
  const file = await readRunnerFile((path) => mirror.readFile(commit, path)).catch(() => null);
  try {
    neighboursInCatalog(pool, repository, file?.neighbours ?? []);
    return [];
  } catch (error) {
    return [failure(check, messageOf(error), 'Correct that file, or workingCopy.repositories.')];
  }
}

async function checkRunnerFile(
  check: string,
  settings: Settings,
  source: string,
  runsChecks: boolean,
  further: (file: RunnerFile) => Promise<Finding[]>,
): Promise<Finding[]> {
  let file: RunnerFile;
  try {
    file = parseRunnerFile(source);
  } catch (error) {
    return [failure(check, messageOf(error), 'Correct the file on the base branch.')];
  }
  if (file.services.size > 0 && settings.runner.services !== 'host' && !settings.fleet.url) {
    const fix =
      'Run on a fleet node that sets FLEET_SERVICES_URL, or provide them on the host and set CONTROL_PLANE_AGENT_SERVICES=host.';
    return [failure(check, `${RUNNER_FILE} declares services, so every task is blocked.`, fix)];
  }
  const fix = 'Set CONTROL_PLANE_AGENT_CHECKS=on, or checks: true in workingCopy.';
  return [
    runsChecks || file.checks.length === 0
      ? ok(check, `${RUNNER_FILE} is valid.`)
      : warning(check, `${RUNNER_FILE} has checks, which this runner does not run.`, fix),
    ...(await further(file)),
  ];
}
