/**
 * Runs `up` on the checkout in the current folder. The path is the same inside, so each checkout has a mirror of its
 * own, and so is the user, who then owns the branches. A login comes as a variable: macOS keeps it in no file.
 */
const DOCKER_RUN = [
  'docker run --rm -it --name cpa --user "$(id -u):$(id -g)" -p 127.0.0.1:8787:8787',
  '-v cpa-laptop:/runner -v "$PWD:$PWD" -e CLAUDE_CODE_OAUTH_TOKEN -e ANTHROPIC_API_KEY',
  'control-plane-agent up --repo "$PWD"',
].join(' ');

const NAMES: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macOS', win32: 'Windows' };

/** Why the daemon cannot run on this system, and what to do instead. Null on Linux. */
export function systemObstacle(): { cause: string; fix: string } | null {
  const { platform } = process;
  if (platform === 'linux') return null;
  const shell = platform === 'win32' ? ', in a WSL shell' : '';
  return {
    cause: `The daemon needs Linux, and this is ${NAMES[platform] ?? platform}.`,
    fix: [
      'Build the image as docs/deployment.md says, and export ANTHROPIC_API_KEY, or the token of "claude setup-token"',
      `as CLAUDE_CODE_OAUTH_TOKEN. Then run this in your checkout${shell}:\n\n  ${DOCKER_RUN}\n`,
    ].join(' '),
  };
}
