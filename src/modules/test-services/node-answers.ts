import type { FleetNode } from '../config/fleet-node.js';
import { RunFailure } from '../errors/failure-table.js';
import type { NodeAnswer } from './node-api.js';

const REJECTIONS = {
  service_template_unavailable: 'The fleet node has no template for one of the test services',
  service_quota_exceeded: 'The fleet node gives one runner fewer test services than',
} as const;
const SHOWN_CHARS = 300;

type Fields = Readonly<Record<string, unknown>>;

/** How one service is reached. */
export interface Endpoint {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password: string;
  readonly database: string;
}

/** The services asked for, by name. */
export type Wanted = ReadonlyMap<string, { readonly template: string }>;

/** The request that an answer tells of. `id` is the one that was asked about, if any. */
export function requestIn(
  { status, body }: NodeAnswer,
  { agentKey, replica }: FleetNode,
  id: string | null,
  wanted: Wanted,
): Fields & { requestId: string } {
  const fields = fieldsOf(body);
  if (status !== (id === null ? 202 : 200)) {
    const { code, message } = fieldsOf(fields.detail);
    throw rejection(code, message, wanted) ?? refusal(`it answered ${status}${aside(code)}`);
  }
  const { requestId } = fields;
  if (typeof requestId !== 'string' || !requestId) throw refusal('its answer names no request');
  if (fields.agentKey !== agentKey || fields.replica !== replica || requestId !== (id ?? requestId))
    throw refusal('its answer is for another request or runner');
  return { ...fields, requestId };
}

/** Why a request that the node has closed got no services. Null for one that is not closed. */
export function failureOf({ status, reason, message }: Fields, wanted: Wanted): RunFailure | null {
  if (status === 'unavailable') return unavailable(`the node could not start them in time${aside(message)}`);
  if (status !== 'rejected') return null;
  return rejection(reason, message, wanted) ?? refusal(`it rejected the request${aside(reason)}`);
}

export function endpointsIn({ status, services }: Fields, wanted: Wanted): Map<string, Endpoint> {
  if (status !== 'ready') throw refusal(`its answer has an unknown status${aside(status)}`);
  const given = Object.entries(fieldsOf(services));
  const usable = given.filter(
    (each): each is [string, Endpoint] => wanted.has(each[0]) && isEndpoint(each[1]),
  );
  if (usable.length !== wanted.size || given.length !== wanted.size)
    throw refusal('its answer does not describe the services that were asked for');
  return new Map(usable);
}

export function unavailable(cause: string): RunFailure {
  return new RunFailure('test_services_unavailable', `There are no test services just now: ${cause}.`);
}

function refusal(cause: string): RunFailure {
  return new RunFailure('test_services_refused', `The fleet node gave no test services: ${cause}.`);
}

function rejection(reason: unknown, message: unknown, wanted: Wanted): RunFailure | null {
  if (reason !== 'service_template_unavailable' && reason !== 'service_quota_exceeded') return null;
  const list = [...wanted].map(([name, { template }]) => `${name}: ${template}`).join(', ');
  return new RunFailure(
    reason,
    `${REJECTIONS[reason]} ${list}${aside(message)}. Change .agents/runner.yaml or the node, and retry the task.`,
  );
}

function isEndpoint(value: unknown): boolean {
  const { host, port, user, password, database } = fieldsOf(value);
  const isPort = typeof port === 'number' && Number.isInteger(port) && port > 0 && port < 65_536;
  return (
    isPort &&
    [host, user, password, database].every((text) => typeof text === 'string' && /^[^\0]+$/.test(text))
  );
}

function fieldsOf(value: unknown): Fields {
  return value && typeof value === 'object' ? (value as Fields) : {};
}

function aside(text: unknown): string {
  return typeof text === 'string' && text ? ` (${text.slice(0, SHOWN_CHARS)})` : '';
}
