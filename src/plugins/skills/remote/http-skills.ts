import {
  type SkillCall,
  type SkillCaller,
  SkillFailure,
  type SkillHost,
  type SkillResult,
} from 'control-plane-agent/plugin';
import { namedFailure, parseJson, unusableAnswer } from '../answers.js';
import { asTransportFailure, type Fetch, originsOf, withConnection } from './connection.js';

export function openHttpSkills({ httpOrigins, privateHosts }: SkillHost): SkillCaller | null {
  if (httpOrigins.length === 0) return null;
  return {
    endpoints: originsOf(httpOrigins),
    call: (call) => withConnection(call, privateHosts, (fetch) => post(fetch, call)),
  };
}

async function post(fetch: Fetch, call: SkillCall): Promise<SkillResult> {
  const { endpoint, invocationId, idempotencyKey, settings, inputs } = call;
  const response = await fetch(endpoint, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ invocationId, idempotencyKey, settings, inputs }),
  });
  if (!response.ok) throw await statusFailure(response);
  const output = parseJson(await response.text().catch(asTransportFailure));
  if (output === undefined) throw unusableAnswer('The answer is not JSON.');
  return { output, cost: parseJson(response.headers.get('x-skill-cost') ?? '') };
}

/** The failure that the service names, or else the one that its status stands for. */
export async function statusFailure(response: Response): Promise<SkillFailure> {
  const { status } = response;
  const body = await response.text().catch(() => '');
  const retryable = status >= 500;
  const code = status >= 400 ? `http_${status}` : 'unexpected_status';
  return (
    namedFailure(parseJson(body), retryable) ??
    new SkillFailure(code, `The skill's service answered ${status}.`, {
      retryable,
      details: { status, body },
    })
  );
}
