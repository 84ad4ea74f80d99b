import type { Site } from '../pitfalls/support/site.js';
import { until } from '../pitfalls/support/task.js';

export const runsOf = async (site: Site, id: string) => {
  const task = await site.api.get(`/v1/tasks/${id}`);
  return (await site.api.list(`/v1/runs?taskId=${task.id}`)).reverse();
};

export const commentsOf = async (site: Site, id: string) =>
  (await site.api.list(`/v1/tasks/${id}/comments`)).map(({ body }) => body);

export const untilBlocked = (site: Site, id: string) =>
  until(async () => {
    const task = await site.api.get(`/v1/tasks/${id}`);
    return task.systemStatusCategory === 'blocked' && task.activeClaimId === null;
  });

export async function probe(site: Site, path: string) {
  const response = await fetch(`${await site.daemon.listening}${path}`);
  const text = await response.text();
  return { status: response.status, text, body: path === '/metrics' ? null : JSON.parse(text) };
}
