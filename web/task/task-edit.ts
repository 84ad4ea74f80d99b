import { BUDGET_FIELDS } from '../../src/modules/protocol/budgets';
import { request, RequestError } from '../api/request';
import type { Priority, TaskEditBody, TaskStanding, TaskView } from '../api/types';
import { asText } from '../parts/loose';
import { startOf } from './task-facts';

export const LABELS = {
  title: 'Title',
  description: 'Description',
  priority: 'Priority',
  agent: 'Agent',
  baseBranch: 'Base branch',
  usd: 'Budget in dollars',
  tokens: 'Budget in tokens',
  after: 'After these tasks',
  start: 'Not before',
};

export type Field = keyof typeof LABELS;
type Values = Record<Field, string>;

/** Each changed field, with the saved value that the person had seen. */
export type Changes = Partial<Record<Field, { from: string; to: string }>>;

/** The fields that somebody else has changed too, with the values that they gave them. */
export type Clashes = [Field, string][];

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
function editOf(changes: Changes): TaskEditBody {
  const given = <Sent>(name: Field, read: (text: string) => Sent): Sent | undefined =>
    changes[name] && read(changes[name].to.trim());
  const amount = (text: string): number | null => (text ? Number(text) : null);
  const fields = Object.entries({
    baseBranch: given('baseBranch', (text) => text || null),
    [BUDGET_FIELDS.usd]: given('usd', amount),
    [BUDGET_FIELDS.tokens]: given('tokens', amount),
  }).filter(([, value]) => value !== undefined);
  return {
    title: changes.title?.to.trim(),
    description: changes.description?.to,
    priority: changes.priority?.to as Priority | undefined,
    assigneeId: given('agent', (key) => (key ? `agent:${key}` : null)),
    after: given('after', (text) => text.match(/[^\s,]+/g) ?? []),
    startDate: given('start', (text) => (text ? new Date(text).toISOString() : null)),
    fields: fields.length > 0 ? Object.fromEntries(fields) : undefined,
  };
}

/**
 * Saves nothing if there are clashes. Claims and runs raise a task's version too, so the fields are compared, and the
 * version only covers the moment between that and the edit.
 */
export async function saveEdit(publicId: string, changes: Changes): Promise<Clashes> {
  const view = await request<TaskView>('GET', `ext/console/tasks/${encodeURIComponent(publicId)}`);
  const { id, version } = view.task;
  const saved = valuesOf(view, await request<TaskStanding>('GET', `ext/tasks/${id}/standing`));
  const clashes = (Object.entries(saved) as Clashes).filter(
    ([name, value]) => changes[name] && value !== changes[name].from && value !== changes[name].to,
  );
  if (clashes.length > 0) return clashes;
  try {
    await request('POST', `ext/tasks/${id}:edit`, { ...editOf(changes), expectedVersion: version });
    return [];
  } catch (error) {
    if (error instanceof RequestError && error.code === 'version_conflict')
      return saveEdit(publicId, changes);
    throw error;
  }
}
