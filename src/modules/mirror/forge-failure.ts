import { Redactor } from '../portability/redactor.js';
import { GitError } from '../git/git-error.js';
import { forgeWords, refusesAccess } from './forge-answer.js';
import type { RemoteAddress } from './remote-address.js';
import type { MirrorServices } from './remote-connection.js';

const LONGEST = 1200;

/** What git said of a forge, fit to show to people. For refused credentials it adds what keeps the token away. */
export async function explain(
  { secrets, token }: MirrorServices,
  address: RemoteAddress | undefined,
  stderr: string,
  verdict = '',
): Promise<string> {
  const words = new Redactor(secrets).text(forgeWords(stderr, verdict), LONGEST);
  const withheld = address && refusesAccess(stderr) && (await token.whyWithheldFrom(address));
  return withheld ? `${words.replace(/\.?$/, '.')} ${withheld}` : words || 'It gave no reason.';
}

/** The error of a clone or a fetch, with the forge's words in place of git's progress. */
export async function explained(
  services: MirrorServices,
  address: RemoteAddress | undefined,
  error: unknown,
): Promise<unknown> {
  if (!(error instanceof GitError)) return error;
  if (error.code === 'git_timeout')
    return new GitError(error.code, `The forge sent nothing for ${services.settings.pool.fetchTimeout} s.`);
  if (error.code !== 'git_failed') return error;
  return new GitError(error.code, await explain(services, address, error.stderr), error.stderr);
}

export function isAccessRefusal(error: unknown): boolean {
  return error instanceof GitError && refusesAccess(error.stderr);
}

export function accessRefusal(words: string): string {
  return `The forge refuses the runner's credentials. Check the repository's address, and give the runner a token (FORGE_TOKEN) or an SSH key that may write to it. The forge said: ${words}`;
}
