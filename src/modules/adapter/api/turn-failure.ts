export const FAILURE_KINDS = [
  'missing_binary',
  /** The adapter's settings cannot work on this host. */
  'misconfigured',
  'credentials',
  'quota',
  /** The model's provider is down or cannot be reached. */
  'unavailable',
  'timeout',
  'crash',
  'tools_denied',
  'session_gone',
  /** The agent ran and said that it failed. */
  'failed',
] as const;

export type FailureKind = (typeof FAILURE_KINDS)[number];

/** Any error with one of the kinds as its `kind` serves as well, so a plugin need not import this class. */
export class TurnFailure extends Error {
  override readonly name = 'TurnFailure';

  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(message);
  }
}

const SIGNS: readonly (readonly [FailureKind, RegExp])[] = [
  [
    'quota',
    /\b(status|error):? (402|429)\b|quota|rate.?limit|usage.?limit|hit your \w* ?limit|credit balance|billing/i,
  ],
  [
    'credentials',
    /\b(status|error):? 40[13]\b|unauthorized|authenticat|(invalid|incorrect|missing|no)\b.{0,30}api.?key|api.?key is missing|not logged in|\/login|(log|sign) in again/i,
  ],
  [
    'unavailable',
    /\b(status|error):? 5\d\d\b|overloaded|high demand|server.error|ECONNREFUSED|connection (refused|failed|error)|(unable to|cannot) connect|error sending request|stream disconnected/i,
  ],
];

/** Types what an agent reported of its model's provider, by the HTTP status where known and else by the words. */
export function modelFailure(message: string, status?: number | null): TurnFailure {
  const evidence = [`status ${status}`, message.slice(0, 2000)];
  const kind = evidence.flatMap((text) => SIGNS.find(([, sign]) => sign.test(text))?.[0] ?? [])[0];
  return new TurnFailure(kind ?? 'failed', message);
}

/** For a process that ended without saying how its turn went. */
export function crashFailure(program: string, exit: { exitCode: number; stderr: string }): TurnFailure {
  const said = exit.stderr.trim() ? `: ${exit.stderr.trim()}` : '.';
  return new TurnFailure('crash', `${program} exited with status ${exit.exitCode} before it finished${said}`);
}
