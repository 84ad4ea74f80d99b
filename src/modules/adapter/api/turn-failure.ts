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
    /** When a limit ends. Without it, the host looks for a time in the message. */
    readonly resetsAt?: Date,
  ) {
    super(message);
  }
}

type Sign = readonly [FailureKind, RegExp];

/** Words that can mean nothing else, even amid a program's log. */
const SURE_SIGNS: readonly Sign[] = [
  [
    'quota',
    /spend(ing)? (cap|limit)|out of (\w+ )?(credits|usage)|(insufficient|not enough|no) (credits|balance|funds)|credit (balance|limit)|usage.?limit|(hit|reached) your [\w' ]{0,30}limit|(session|hour|daily|weekly|monthly) limit reached/i,
  ],
  [
    'misconfigured',
    /model.?not.?found|(unknown|invalid|unsupported) model\b|issue with the selected model|\bmodel\b.{0,80}(does not exist|is not (supported|available|found))|not_found_error.{0,40}\bmodel\b/i,
  ],
];

const SIGNS: readonly Sign[] = [
  ...SURE_SIGNS,
  ['quota', /\b(status|error):? (402|429)\b|quota|rate.?limit|too many requests|billing/i],
  [
    'credentials',
    /\b(status|error):? 40[13]\b|unauthorized|authenticat|(invalid|incorrect|missing|no)\b.{0,30}api.?key|api.?key is missing|not logged in|\/login|(log|sign) in again/i,
  ],
  [
    'unavailable',
    /\b(status|error):? (408|5\d\d)\b|overloaded|high (demand|load)|(at|over) capacity|server.error|(service|temporarily) unavailable|bad gateway|(request|gateway) time(d )?out|\bE(CONNREFUSED|CONNRESET|NOTFOUND|TIMEDOUT|AI_AGAIN)\b|connection (refused|failed|error|reset)|(unable to|cannot) connect|error sending request|stream disconnected/i,
  ],
];

function kindIn(text: string, signs: readonly Sign[]): FailureKind | undefined {
  return signs.find(([, sign]) => sign.test(text.slice(0, 2000)))?.[0];
}

/** Types what an agent reported of its model's provider, by the HTTP status where known and else by the words. */
export function modelFailure(message: string, status?: number | null): TurnFailure {
  return new TurnFailure(kindIn(`status ${status}`, SIGNS) ?? kindIn(message, SIGNS) ?? 'failed', message);
}

/** For a process that ended without saying how its turn went. */
export function crashFailure(program: string, exit: { exitCode: number; stderr: string }): TurnFailure {
  const said = exit.stderr.trim() ? `: ${exit.stderr.trim()}` : '.';
  return new TurnFailure(
    kindIn(exit.stderr, SURE_SIGNS) ?? 'crash',
    `${program} exited with status ${exit.exitCode} before it finished${said}`,
  );
}
