import { accessSync, constants } from 'node:fs';
import { messageOf } from '../../errors/errors.js';
import type { RepositoryConfig } from '../../config/profile.js';
import type { Mirror } from '../../mirror/mirror.js';
import { failure, type Finding, ok, warning } from './findings.js';

/** A dry run. It passes the forge's check of write access, but reaches neither its hooks nor its branch rules. */
export async function checkPush(
  check: string,
  { publish }: RepositoryConfig,
  mirror: Mirror,
  commit: string,
): Promise<Finding> {
  const { forge } = mirror;
  if (!forge || !publish) {
    const fix = forge ? 'Set publish: true in workingCopy.' : 'Set CONTROL_PLANE_AGENT_PUSH_REMOTE.';
    return warning(check, 'Task branches are not pushed, so they exist only on this disk.', fix);
  }
  if (await forge.redirected()) {
    const fix = `Remove the pushurl of ${forge.remote} from ${mirror.gitDir}/config.`;
    return failure(check, 'The mirror pushes to another repository than the configured one.', fix);
  }
  const fix = "Give the runner's user, token or SSH key write access to the repository.";
  try {
    const localPath = (await forge.address())?.localPath;
    if (localPath) accessSync(localPath, constants.W_OK);
    const result = await forge.tryPush(commit);
    if (result.status === 'pushed') return ok(check, 'The forge accepts a push (tried as a dry run).');
    if (result.status === 'refused')
      return failure(check, `The forge does not accept a push: ${result.detail}`, fix);
    return failure(check, `The forge did not answer a push: ${result.detail}`, 'Try again once it is back.');
  } catch (error) {
    return failure(check, `The forge does not accept a push: ${messageOf(error)}`, fix);
  }
}
