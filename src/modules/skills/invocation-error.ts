import { SkillFailure } from '../adapter/api/skill-protocol.js';
import { messageOf } from '../errors/errors.js';
import type { JsonObject } from '../protocol/common.js';
import type { InvocationError } from '../protocol/skills.js';
import type { Redactor } from '../portability/redactor.js';
import { shapeFault } from '../protocol/skill-data.js';

const CODE = /^[a-z0-9][a-z0-9_.-]{0,99}$/;
const MAX_BODY = 256;

/** Whatever a call threw, as the Control Plane takes it. The client redacts it and cuts the message. */
export function toInvocationError(error: unknown, redactor: Redactor): InvocationError {
  if (!(error instanceof SkillFailure))
    return { code: 'executor_error', message: messageOf(error), retryable: true };
  const { code, message, retryable } = error;
  const details: JsonObject = { ...error.details };
  if (typeof details.status === 'number' && typeof details.body === 'string') {
    // Cut here and not in the plugin, since half a secret would no longer be recognised.
    details.bodyTruncated = details.body.length > MAX_BODY;
    details.body = redactor.text(details.body, MAX_BODY);
  }
  const usable = error.details && shapeFault(details) === null;
  return { code: CODE.test(code) ? code : 'skill_error', message, retryable, ...(usable && { details }) };
}
