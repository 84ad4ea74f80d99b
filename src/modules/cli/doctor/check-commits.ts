import { parseRunnerFile } from '../../config/runner-file.js';
import { messageOf } from '../../errors/errors.js';
import { CommitWriter } from '../../mirror/commit-writer.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { MirrorServices } from '../../mirror/remote-connection.js';
import { failure, type Finding, ok, warning } from './findings.js';

const RECENT = 10;
const COMMITLINT = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/m;

/** Git cannot ask a forge for its rules, so this tries the signing key and looks at what the base gives away. */
export async function checkCommits(
  check: string,
  services: MirrorServices,
  mirror: Mirror,
  base: string,
): Promise<Finding[]> {
  const signing = services.settings.forge.signingKey ? trySigning : expectsSignatures;
  const findings = await Promise.all([
    signing(check, mirror, base, services),
    expectsMessages(check, mirror, base),
  ]);
  return findings.filter((finding) => finding !== null);
}

function trySigning(
  check: string,
  mirror: Mirror,
  base: string,
  { git, settings, scratch }: MirrorServices,
): Promise<Finding> {
  return scratch.with(async (gitDir) => {
    mirror.lend(gitDir, { head: base });
    try {
      await new CommitWriter(git, settings).write(
        { gitDir },
        { tree: `${base}^{tree}`, parents: [], message: 'Trial' },
      );
      return ok(check, 'Commits can be signed.');
    } catch (error) {
      const cause = error instanceof Error && error.cause ? error.cause : error;
      const fix =
        "Set CONTROL_PLANE_AGENT_SIGNING_KEY to an SSH key's path or an OpenPGP key's id, which needs no passphrase.";
      return failure(check, `Commits cannot be signed: ${messageOf(cause)}`, fix);
    }
  });
}

/** GitHub signs the commits that it makes itself, whatever a repository demands. */
async function expectsSignatures(check: string, mirror: Mirror, base: string): Promise<Finding | null> {
  const log = await mirror.run(['log', '--no-merges', '--format=raw', '-z', `-${RECENT}`, base, '--']);
  const byPeople = log
    .split('\0')
    .filter((commit) => commit && !/^committer .*<noreply@github\.com>/m.test(commit));
  if (byPeople.length === 0 || !byPeople.every((commit) => /^gpgsig/m.test(commit))) return null;
  const fix =
    'If the forge demands signatures, set CONTROL_PLANE_AGENT_SIGNING_KEY and CONTROL_PLANE_AGENT_COMMITTER.';
  return warning(check, "The base's recent commits are all signed, and this runner's are not.", fix);
}

async function expectsMessages(check: string, mirror: Mirror, base: string): Promise<Finding | null> {
  if (!COMMITLINT.test(await mirror.run(['ls-tree', '--name-only', base]))) return null;
  try {
    const file = await mirror.readFile(base, '.agents/runner.yaml');
    if (file && parseRunnerFile(new TextDecoder().decode(file)).commit?.message) return null;
  } catch {
    // A broken file is a finding of its own.
    return null;
  }
  const fix = "Set commit.message in .agents/runner.yaml, such as 'chore: {title} ({id})'.";
  return warning(check, 'It uses commitlint, and the daemon\'s commits are named "<id>: <title>".', fix);
}
