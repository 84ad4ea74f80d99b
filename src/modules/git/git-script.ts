import { resolve } from 'node:path';
import { quote } from 'shlex';
import { GitError } from './git-error.js';

export const NOT_STARTED = 127;
/** The exit status follows the end mark on standard output, in this many digits. */
export const STATUS_DIGITS = 3;

export interface GitScript {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  /** Null when the input comes on descriptor 3. */
  readonly input: Buffer | null;
  readonly tethered: boolean;
  /** Written to both outputs when git has ended, since the shell keeps them open. */
  readonly endMark: string;
}

/** The shell's own input closes when the daemon dies. TERM comes first, so that git removes its lock files. */
const tether = (command: string): string => `exec 4<&0
(read _ <&4; trap '' TERM; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 3<&- &
${command} 4<&-; status=$?
kill -KILL $!; wait $! 2>/dev/null; exit $status`;

/**
 * The shell script for one git command. It runs in a subshell, so that the next one inherits nothing, and one that
 * is cut short does not run at all. `command` passes over a variable's name that the shell refuses.
 */
export function scriptFor({ args, env, cwd, input, tethered, endMark }: GitScript): string {
  const exports = Object.entries(env).map(([name, value]) => `command export ${quote(`${name}=${value}`)}`);
  const git = withInput(`${tethered ? '' : 'exec '}git "$@"`, input);
  const script = `( cd ${quote(resolve(cwd))} || exit ${NOT_STARTED}
{ ${exports.join('\n')}; } 2>/dev/null
set -- ${args.map(quote).join(' ')}
${tethered ? tether(git) : git}
); printf '${endMark}%0${STATUS_DIGITS}d' $?; printf '${endMark}' >&2\n`;
  if (script.includes('\0')) throw new GitError('git_failed', `git ${args[0]} was given a NUL character.`);
  return script;
}

function withInput(command: string, input: Buffer | null): string {
  if (!input) return `${command} <&3 3<&-`;
  if (input.length === 0) return `${command} </dev/null 3<&-`;
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `printf '${input.toString('latin1').replace(/[^\w\n ./:*^+]/g, octal)}' 2>/dev/null | ${command} 3<&-`;
}
