import { RUNNER_FILE } from '../../config/read-runner-file.js';
import { parseRunnerFile } from '../../config/runner-file.js';
import type { Settings } from '../../config/settings.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { SigningTrial } from '../../mirror/signing-trial.js';
import { explained, type Finding, ok, warning } from './findings.js';

const RECENT = 10;
const COMMITLINT = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/m;

/** Git cannot ask a forge for its rules, so this tries the signing key and looks at what the base gives away. */
export async function checkCommits(
  check: string,
  signing: SigningTrial,
  settings: Settings,
  mirror: Mirror,
  base: string,
): Promise<Finding[]> {
  const findings = await Promise.all([
    settings.forge.signingKey ? trySigning(check, signing) : expectsSignatures(check, mirror, base),
    expectsMessages(check, mirror, base),
  ]);
  return findings.filter((finding) => finding !== null);
}

async function trySigning(check: string, signing: SigningTrial): Promise<Finding> {
  const problem = await signing.problem();
  return problem ? explained(check, problem, 'Name another key.') : ok(check, 'Commits can be signed.');
}

/** GitHub signs the commits that it makes itself, whatever a repository demands. */
async function expectsSignatures(check: string, mirror: Mirror, base: string): Promise<Finding | null> {
  const log = await mirror.ask('log', '--no-merges', '--format=raw', '-z', `-${RECENT}`, base, '--');
  const byPeople = log
    .split('\0')
    .filter((commit) => commit && !/^committer .*<noreply@github\.com>/m.test(commit));
  if (byPeople.length === 0 || !byPeople.every((commit) => /^gpgsig/m.test(commit))) return null;
  const fix =
    'If the forge demands signatures, set CONTROL_PLANE_AGENT_SIGNING_KEY and CONTROL_PLANE_AGENT_COMMITTER.';
  return warning(check, "The base's recent commits are all signed, and this runner's are not.", fix);
}

async function expectsMessages(check: string, mirror: Mirror, base: string): Promise<Finding | null> {
  if (!COMMITLINT.test(await mirror.ask('ls-tree', '--name-only', base))) return null;
  try {
    const file = await mirror.readFile(base, RUNNER_FILE);
    if (file && parseRunnerFile(new TextDecoder().decode(file)).commit?.message) return null;
  } catch {
    // A broken file is a finding of its own.
    return null;
  }
  const fix = "Set commit.message in .agents/runner.yaml, such as 'chore: {title} ({id})'.";
  return warning(check, 'It uses commitlint, and the daemon\'s commits are named "<id>: <title>".', fix);
}
