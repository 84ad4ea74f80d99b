import { BUDGET_FIELDS } from '../../src/modules/protocol/budgets';
import type { Priority, TaskEditBody, TaskStanding, TaskView } from '../api/types';
import { asText } from '../parts/loose';
import { startOf } from './task-facts';

export type Values = Record<
  'title' | 'description' | 'priority' | 'agent' | 'baseBranch' | 'usd' | 'tokens' | 'after' | 'start',
  string
>;

/** As a `datetime-local` field takes it. */
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? '';
}

export function valuesOf({ task, agent, budget }: TaskView, { after }: TaskStanding): Values {
  const start = startOf(task);
  return {
    title: task.title,
    description: task.description,
    priority: task.priority,
    agent: agent ?? '',
    baseBranch: asText(task.customFields.baseBranch) ?? '',
    usd: String(budget.caps.usd ?? ''),
    tokens: String(budget.caps.tokens ?? ''),
    after: after.map(({ publicId }) => publicId).join(', '),
    start: start ? localTime(start) : '',
  };
}

/** Only what was changed is sent, so another person's change to another field stays. */
export function editOf(changes: Partial<Values>): TaskEditBody {
  const given = <Sent>(name: keyof Values, read: (text: string) => Sent): Sent | undefined =>
    changes[name] === undefined ? undefined : read(changes[name].trim());
  const amount = (text: string): number | null => (text ? Number(text) : null);
  const fields = Object.entries({
    baseBranch: given('baseBranch', (text) => text || null),
    [BUDGET_FIELDS.usd]: given('usd', amount),
    [BUDGET_FIELDS.tokens]: given('tokens', amount),
  }).filter(([, value]) => value !== undefined);
  return {
    title: changes.title?.trim(),
    description: changes.description,
    priority: changes.priority as Priority | undefined,
    assigneeId: given('agent', (key) => (key ? `agent:${key}` : null)),
    after: given('after', (text) => text.match(/[^\s,]+/g) ?? []),
    startDate: given('start', (text) => (text ? new Date(text).toISOString() : null)),
    fields: fields.length > 0 ? Object.fromEntries(fields) : undefined,
  };
}
