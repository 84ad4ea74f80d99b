/**
 * A program: `launcher.js PLAN [COMMAND...]` restricts itself and then becomes the command.
 * With no command it prints the kernel's Landlock ABI.
 */
import { closeSync, constants, fstatSync, openSync, writeSync } from 'node:fs';
import koffi from 'koffi';
import { type Refusals, seccompFilter } from './seccomp.js';

export interface LaunchPlan {
  readonly grants: Readonly<Record<'listable' | 'readable' | 'writable', readonly string[]>>;
  readonly highestAbi: number;
  readonly refuse: Refusals;
  /** For the command. Given to this program, it would act before the restriction. */
  readonly nodeOptions?: string;
}

const [CREATE_RULESET, ADD_RULE, RESTRICT_SELF] = [444, 445, 446];
const O_PATH = 0o10000000;
const [EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, MAKE_CHAR, MAKE_BLOCK] = [1, 2, 4, 8, 1 << 6, 1 << 11];
const [REFER, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX] = [1 << 13, 1 << 14, 1 << 15, 1 << 16];
const ON_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX;
const RIGHTS = {
  listable: READ_DIR,
  readable: EXECUTE | READ_FILE | READ_DIR | RESOLVE_UNIX,
  writable: ~(MAKE_CHAR | MAKE_BLOCK),
};
/** Abstract sockets and signals. */
const SCOPES = 3n;
/** Those that bubblewrap leaves to root: 0, 1 and 3 to 7. */
const KEPT_CAPABILITIES = 0b11111011;
const [PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER] = [22, 38, 2];
const [F_SETFD, SIGPIPE, SIGXFSZ] = [2, 13, 25];

const libc = koffi.load(null);

/** Each argument is a number, or a buffer that is passed by its address. */
function call(name: string, ...args: (number | Buffer | BigUint64Array | Uint32Array)[]): number {
  const types = args.map((value) => (typeof value === 'number' ? 'long' : 'void *'));
  const result = libc.func(name, 'int', types)(...args) as number;
  if (result < 0) throw new Error(`${name} failed with errno ${koffi.errno()}`);
  return result;
}

function restrictFiles({ grants }: LaunchPlan, abi: number): void {
  const since = (version: number, right: number): number => (abi >= version ? right : 0);
  const handled =
    (REFER - 1) | since(2, REFER) | since(3, TRUNCATE) | since(5, IOCTL_DEV) | since(9, RESOLVE_UNIX);
  const attributes = BigUint64Array.of(BigInt(handled), 0n, abi >= 6 ? SCOPES : 0n);
  const ruleset = call('syscall', CREATE_RULESET, attributes, attributes.byteLength, 0);
  for (const kind of ['listable', 'readable', 'writable'] as const) {
    for (const descriptor of grants[kind].flatMap(openIfThere)) {
      const rights = RIGHTS[kind] & handled & (fstatSync(descriptor).isDirectory() ? ~0 : ON_FILES);
      call('syscall', ADD_RULE, ruleset, 1, Uint32Array.of(rights, 0, descriptor), 0);
      closeSync(descriptor);
    }
  }
  call('syscall', RESTRICT_SELF, ruleset, 0);
}

function openIfThere(path: string): number[] {
  try {
    return [openSync(path, O_PATH | constants.O_NOFOLLOW)];
  } catch {
    return [];
  }
}

function dropCapabilities(): void {
  const header = Uint32Array.of(0x20080522, 0);
  const sets = new Uint32Array(6);
  call('capget', header, sets);
  call(
    'capset',
    header,
    sets.map((bits, at) => (at < 2 ? bits & KEPT_CAPABILITIES : 0)),
  );
}

function filterCalls(refuse: Refusals): void {
  const filter = seccompFilter(refuse);
  const program = koffi.struct({ length: 'uint16_t', filter: 'void *' });
  const prctl = libc.func('prctl', 'int', ['long', 'long', koffi.pointer(program)]);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, { length: filter.length / 8, filter }) !== 0) {
    throw new Error(`seccomp failed with errno ${koffi.errno()}`);
  }
}

function become(command: readonly string[]): void {
  // Node marks the standard streams close-on-exec and ignores two signals, and the command would inherit both.
  for (const descriptor of [0, 1, 2]) call('fcntl', descriptor, F_SETFD, 0);
  for (const signal of [SIGPIPE, SIGXFSZ]) call('signal', signal, 0);
  libc.func('int execvp(const char *, const char **)')(command[0], [...command, null]);
  throw new Error(`${command[0]} cannot be run (errno ${koffi.errno()})`);
}

try {
  const [text = '', ...command] = process.argv.slice(2);
  const plan = JSON.parse(text) as LaunchPlan;
  const abi = Math.min(call('syscall', CREATE_RULESET, 0, 0, 1), plan.highestAbi);
  call('prctl', PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  restrictFiles(plan, abi);
  dropCapabilities();
  if (plan.refuse.unixSockets || plan.refuse.truncate) filterCalls(plan.refuse);
  if (plan.nodeOptions) process.env.NODE_OPTIONS = plan.nodeOptions;
  if (command.length > 0) become(command);
  writeSync(1, `${abi}\n`);
} catch (error) {
  writeSync(2, `landlock: ${(error as Error).message}\n`);
  process.exitCode = 126;
}
