import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import pTimeout from 'p-timeout';
import type { Settings } from '../../config/settings.js';
import { VERSION } from '../../config/version.js';
import { CodedError } from '../../errors/errors.js';
import { openRoute } from '../../network/route.js';

const LIMIT_SECONDS = 30;
const LONGEST_RETRY_AFTER_SECONDS = 3600;

/** Delivers one notification's JSON, or throws. */
export type Channel = (body: string, signal: AbortSignal) => Promise<void>;

class NotDelivered extends CodedError<'not_delivered'> {
  constructor(
    message: string,
    readonly retryAt?: Date,
  ) {
    super('not_delivered', message);
  }
}

/** A webhook's path is its password, so errors name only the origin. */
function toUrl(url: URL, { notify: { secret }, environment }: Settings): Channel {
  const route = openRoute(url, environment);
  return async (body, signal) => {
    const signature = secret && `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    const headers = {
      'content-type': 'application/json',
      'user-agent': `control-plane-agent/${VERSION}`,
      ...(signature && { 'x-signature-256': signature }),
    };
    const request = route.request(url, { ...route.options, method: 'POST', headers, signal });
    try {
      request.on('error', () => undefined).end(body);
      const [{ statusCode = 0, headers: answer }] = (await pTimeout(once(request, 'response', { signal }), {
        milliseconds: LIMIT_SECONDS * 1000,
        message: `${url.origin} gave no answer in ${LIMIT_SECONDS} s.`,
      })) as [IncomingMessage];
      if (statusCode >= 200 && statusCode < 300) return;
      const seconds = Math.min(Number(answer['retry-after']) || 0, LONGEST_RETRY_AFTER_SECONDS);
      const retryAt = seconds > 0 ? new Date(Date.now() + seconds * 1000) : undefined;
      throw new NotDelivered(`${url.origin} answered a notification with ${statusCode}.`, retryAt);
    } finally {
      request.destroy();
    }
  };
}

function toCommand(line: string, { environment }: Settings): Channel {
  return async (body, signal) => {
    const [{ execa }, { split }] = await Promise.all([import('execa'), import('shlex')]);
    const [command = '', ...args] = split(line);
    const { exitCode, timedOut, code } = await execa(command, args, {
      input: `${body}\n`,
      env: environment,
      extendEnv: false,
      stdout: 'ignore',
      stderr: 'ignore',
      timeout: LIMIT_SECONDS * 1000,
      killSignal: 'SIGKILL',
      cancelSignal: signal,
      reject: false,
    });
    if (exitCode === 0) return;
    const cause = timedOut ? `it took over ${LIMIT_SECONDS} s` : (code ?? `status ${exitCode}`);
    throw new NotDelivered(`CONTROL_PLANE_NOTIFY_COMMAND failed: ${cause}.`);
  };
}

/** By their kinds in the outbox. Each has rows of its own, so one that fails does not make the other repeat. */
export function channelsOf(settings: Settings): Map<string, Channel> {
  const { url, command } = settings.notify;
  const channels = new Map<string, Channel>();
  if (url) channels.set('notification:url', toUrl(new URL(url), settings));
  if (command) channels.set('notification:command', toCommand(command, settings));
  return channels;
}
