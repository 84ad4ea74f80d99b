import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { follow, type Policy } from './path-rules.js';

const DENIED = /permission denied|read-only file system|not permitted|EACCES|EROFS|AccessDenied/i;
const MISSING = /no such file|not found|nonexistent|does not exist|can(?:not|'t) (?:open|find)|ENOENT/i;
const PATH = /(?<![\w./:-])\/[^\s'"`‘’:,()\\]+/g;

/** Finds in a failed process's output a path that the policy kept from it, and names the setting that opens it. */
export function explainDenial(output: string, policy: Policy): string[] {
  for (const line of output.split('\n').filter((text) => DENIED.test(text) || MISSING.test(text))) {
    for (const [named] of line.matchAll(PATH)) {
      const path = resolve(named.replace(/\.$/, ''));
      const opener = openerOf(path, DENIED.test(line), policy);
      // A setting opens only what exists.
      const place = existsSync(path) ? 'the path' : 'a folder that holds it';
      if (opener)
        return [
          `The sandbox denied ${path}. To allow it, add ${place} to CONTROL_PLANE_AGENT_SANDBOX_${opener}.`,
        ];
    }
  }
  return [];
}

function openerOf(path: string, denied: boolean, policy: Policy): string | null {
  if (/^\/(dev|proc)\//.test(path)) return null;
  const { access, unlisted } = policy.at(follow(path).real);
  if (access !== 'hidden') return access === 'readable' && denied ? 'WRITABLE' : null;
  // What is hidden on purpose is not offered.
  if (!unlisted) return null;
  if (existsSync(path)) return 'READABLE, or to CONTROL_PLANE_AGENT_SANDBOX_WRITABLE';
  // A new file fails in a folder that is hidden. The home and temporary folders are there, so in them it is just missing.
  const folder = dirname(path);
  const isThere = /^\/((var\/)?tmp)?$/.test(folder) || policy.rules.has(follow(folder).real);
  return denied || (!isThere && existsSync(folder)) ? 'WRITABLE' : null;
}
