// The protocol marks these comments by nothing but their words, so each is written and read here.

export function handOverComment(code: string, reason: string): string {
  return `The run stopped without doing the work (${code}): ${reason}`;
}

export function handOverIn(comment: string): { code: string; reason: string } | null {
  const [, code, reason = ''] =
    /^The run stopped without doing the work \((\w+)\): (.*)/s.exec(comment) ?? [];
  return code ? { code, reason } : null;
}

export function failedAttemptComment(attempt: number, check: string, message: string): string {
  return `Verification attempt #${attempt} failed at ${check}: ${message}`;
}

/** Only the built-in server's form is known well enough to give the check and its message. */
export function failedAttemptIn(
  comment: string,
): { attempt: number; check?: string; message?: string } | null {
  const [, attempt, check, message] =
    /^Verification attempt #(\d+) failed at (\S+): (.*)/s.exec(comment) ??
    /attempt #(\d+) failed/.exec(comment) ??
    [];
  return attempt ? { attempt: Number(attempt), check, message } : null;
}

export function rejectionMessage(comment: string | null): string {
  return comment ? `approval rejected: ${comment}` : 'approval rejected';
}

export function skillMessage(skill: string, outcome: 'answered' | 'failed with', words: string): string {
  return `${skill} ${outcome} ${words}`;
}

/** What an agent is to do about a branch that does not go with its base. */
export function mergeOrders(base: string, fault: 'conflict' | 'checks'): string {
  const then =
    fault === 'conflict' ? 'resolve the conflicts and commit the merge' : 'mend what fails and commit';
  return `Run \`git merge ${base}\`, ${then}. Do not rebase.`;
}

/** A rejection's or a skill's message, without its code and the orders for the agent. */
export function forReviewer(message: string): string {
  return message
    .replace(/^(approval rejected|\S+@\d+ (answered|failed with) \w+): /, '')
    .replace(/ Run `git merge .*Do not rebase\./, '');
}
