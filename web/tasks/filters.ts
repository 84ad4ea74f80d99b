import type { TaskList, TaskState } from '../api/types';

export interface Filter {
  key: string;
  label: string;
  states: TaskState[];
  whenEmpty: string;
}

export const ALL: Filter = {
  key: 'all',
  label: 'All',
  states: ['review', 'blocked', 'running', 'queued', 'done', 'cancelled'],
  whenEmpty: 'No tasks yet',
};

export const FILTERS: Filter[] = [
  ALL,
  { key: 'waiting', label: 'Needs you', states: ['review', 'blocked'], whenEmpty: 'Nothing needs you' },
  { key: 'running', label: 'Running', states: ['running'], whenEmpty: 'Nothing is running' },
  { key: 'queued', label: 'Queued', states: ['queued'], whenEmpty: 'The queue is empty' },
  { key: 'done', label: 'Done', states: ['done'], whenEmpty: 'Nothing is done yet' },
  { key: 'cancelled', label: 'Cancelled', states: ['cancelled'], whenEmpty: 'Nothing was cancelled' },
];

export const totalOf = ({ states }: Filter, { counts }: TaskList): number =>
  states.reduce((sum, state) => sum + counts[state], 0);

/** What narrows the list beside its filter, such as the search `q`. It goes to the server as it is. */
export type Narrowing = Record<string, string>;

export function listAddress({ key }: Filter, narrowing: Narrowing, page = 1): string {
  const query = new URLSearchParams(Object.entries(narrowing).filter(([, value]) => value)).toString();
  return `/list/${key}${page > 1 ? `/${page}` : ''}${query && `?${query}`}`;
}
