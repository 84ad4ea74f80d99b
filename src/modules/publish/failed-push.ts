import { accessRefusal, isAccessRefusal } from '../mirror/forge-failure.js';
import type { PushResult } from '../mirror/remote-push.js';
import type { PushOutcome } from './evidence.js';

/** A push is not tried when the fetch before it has failed, and it counts as having failed the same way. */
export function untriedPush(fetchError: Error): PushResult {
  const detail = fetchError.message;
  return isAccessRefusal(fetchError)
    ? { status: 'refused', cause: 'access', detail }
    : { status: 'unreachable', detail };
}

/** What people are told of a push that did not go through. */
export function failedPush(branch: string, result: Exclude<PushResult, { status: 'pushed' }>): PushOutcome {
  if (result.status === 'refused') {
    const message =
      result.cause === 'access'
        ? accessRefusal(result.detail)
        : `The forge refused ${branch}. Meet its rule, or tell the agent what to change, and retry. The forge said: ${result.detail}`;
    return { status: 'refused', code: 'push_refused', message };
  }
  if (result.status === 'unreachable')
    return {
      status: 'unreachable',
      message: `The forge is unreachable, so ${branch} is not pushed yet. ${result.detail}`,
    };
  return {
    status: 'diverged',
    code: 'push_diverged',
    message: `${branch} has diverged: it has changed on the forge since this attempt began, and a push is never forced. The next attempt follows the forge.`,
  };
}
