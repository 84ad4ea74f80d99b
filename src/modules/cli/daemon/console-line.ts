import type { BuiltInServer } from '../../host/built-in-server.js';

/** A sign-in link is a credential, so it goes only to a terminal. A pipe or a file may be anybody's log. */
export async function consoleLine(server: BuiltInServer): Promise<string> {
  return process.stdout.isTTY
    ? `Console: ${await server.signInLink()}`
    : 'For a link that signs you in to the console, run: cpa console';
}
