import { ForgeFailure } from '../../adapter/api/forge-api.js';
import { ifUnreadable } from '../../adapter/api/forge-helpers.js';
import type { Settings } from '../../config/settings.js';
import type { Forges } from '../../forge/forges.js';
import type { Mirror } from '../../mirror/mirror.js';
import { failure, failuresOf, type Finding, ok, warning } from './findings.js';

const TOKEN_FIX = 'Give FORGE_TOKEN a token as docs/reference/forges.md describes.';

export const canAskForge = ({ forge }: Settings): boolean =>
  forge.pullRequests || (forge.issueLabel ?? forge.token ?? forge.tokenFile ?? forge.appId) !== null;

/** Asks the forge's API, with reads alone, what the token may do and whether the base takes a push. */
export async function checkForge(
  check: string,
  forges: Forges,
  { forge: settings }: Settings,
  mirror: Mirror,
  base: string | null,
): Promise<Finding[]> {
  const address = await mirror.forge?.address();
  const isNeeded = settings.pullRequests || settings.issueLabel !== null;
  if (!address)
    return isNeeded
      ? [
          failure(
            check,
            'It has no forge for issues and pull requests.',
            "Give --repo the repository's address on its forge.",
          ),
        ]
      : [];
  try {
    const { forge, repository } = await forges.open(address.url);
    const isProtected = base !== null && (await repository.isProtected(base).catch(ifUnreadable));
    const findings =
      isProtected && !settings.pullRequests
        ? [
            warning(
              check,
              `${base} is protected, so approved work cannot be pushed to it.`,
              'Use --pull-requests.',
            ),
          ]
        : [];
    if (!isNeeded) return findings;
    const [{ problems }, { login }] = [await repository.access(), await repository.self()];
    if (problems.length > 0)
      return [
        ...findings,
        ...problems.map((fix) => failure(check, 'The token lacks a right on the forge.', fix)),
      ];
    return [
      ok(
        check,
        `The ${forge.name} API takes the token, as ${login}. People address the agent as @${login.replace(/\[bot\]$/, '')}.`,
      ),
      ...findings,
    ];
  } catch (error) {
    // Git alone may be all that this forge is used for.
    if (!isNeeded) return [];
    const isDown = error instanceof ForgeFailure && error.kind === 'unavailable';
    return failuresOf(check, error, isDown ? 'Try again once the forge is back.' : TOKEN_FIX);
  }
}
