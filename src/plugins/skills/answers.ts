import { MAX_SKILL_RESPONSE_BYTES, type SkillData, SkillFailure } from 'control-plane-agent/plugin';

export function isData(value: unknown): value is SkillData {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The failure that a skill names itself, as `{error: {code, message, retryable, details}}`. */
export function namedFailure(answer: unknown, retryableByDefault = false): SkillFailure | null {
  const error = isData(answer) ? answer.error : null;
  if (!isData(error) || typeof error.code !== 'string') return null;
  return new SkillFailure(error.code, typeof error.message === 'string' ? error.message : error.code, {
    retryable: typeof error.retryable === 'boolean' ? error.retryable : retryableByDefault,
    details: isData(error.details) ? error.details : undefined,
  });
}

export function unusableAnswer(message: string): SkillFailure {
  return new SkillFailure('output_contract_violation', message, {
    details: { errors: [{ path: '/', message }] },
  });
}

export function oversizedAnswer(): SkillFailure {
  return unusableAnswer(`The answer is larger than ${MAX_SKILL_RESPONSE_BYTES / 2 ** 20} MiB.`);
}

export function crashed(exit: { readonly exitCode: number; readonly stderrTail: string }): SkillFailure {
  const message = `The skill's process exited with ${exit.exitCode} and gave no answer. ${exit.stderrTail}`;
  return new SkillFailure('skill_crashed', message.trim(), { retryable: true });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
