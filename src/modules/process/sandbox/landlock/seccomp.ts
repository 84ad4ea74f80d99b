export interface Refusals {
  readonly unixSockets: boolean;
  readonly truncate: boolean;
}

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, value: number];

const CALLS = {
  x64: { arch: 0xc000003e, socket: 41, socketpair: 53, truncate: 76 },
  arm64: { arch: 0xc00000b7, socket: 198, socketpair: 199, truncate: 45 },
};
const IO_URING_SETUP = 425;
const X32_CALLS = 0x40000000;
const [AF_UNIX, SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 1, 5, 0xf];
/** Offsets in `struct seccomp_data`. */
const [NUMBER, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];

const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const EACCES: Instruction = [0x06, 0, 0, 0x00050000 + 13];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const mask = (bits: number): Instruction => [0x54, 0, 0, bits];
const ifEqual = (value: number, ...then: Instruction[]): Instruction[] => [
  [0x15, 0, then.length, value],
  ...then,
];

/** A filter for what an older Landlock cannot refuse. It cannot see paths, so it refuses the whole call. */
export function seccompFilter({ unixSockets, truncate }: Refusals): Buffer {
  if (process.arch !== 'x64' && process.arch !== 'arm64')
    throw new Error(`no seccomp filter for ${process.arch}`);
  const calls = CALLS[process.arch];
  const sockets = [
    // io_uring opens sockets with no system call, and a datagram pair can be pointed at another socket.
    ...ifEqual(IO_URING_SETUP, EACCES),
    ...ifEqual(calls.socket, load(FIRST_ARGUMENT), ...ifEqual(AF_UNIX, EACCES), ALLOW),
    ...ifEqual(
      calls.socketpair,
      load(SECOND_ARGUMENT),
      mask(SOCK_TYPE_MASK),
      ...ifEqual(SOCK_STREAM, ALLOW),
      ...ifEqual(SOCK_SEQPACKET, ALLOW),
      EACCES,
    ),
  ];
  const native: Instruction[] = [
    load(NUMBER),
    [0x35, 0, 1, X32_CALLS],
    EACCES,
    ...(unixSockets ? sockets : []),
    ...(truncate ? ifEqual(calls.truncate, EACCES) : []),
    ALLOW,
  ];
  const program = [load(ARCH), ...ifEqual(calls.arch, ...native), EACCES];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [at, [code, ifTrue, ifFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * at);
    bytes.set([ifTrue, ifFalse], 8 * at + 2);
    bytes.writeUInt32LE(value, 8 * at + 4);
  }
  return bytes;
}
