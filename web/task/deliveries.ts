import { useLive } from '../api/hooks';
import type { Delivery, TaskView } from '../api/types';

/** For each comment that has reached the agent, the attempt that got it. Undefined until that is known. */
export function useDeliveries({
  task,
  state,
  comments,
  runs,
}: TaskView): Map<string, number | undefined> | undefined {
  const path = comments.some(({ author }) => author.kind === 'human')
    ? `ext/tasks/${task.id}/deliveries`
    : null;
  const { data } = useLive<{ items: Delivery[] }>(path, state === 'running' ? 1000 : 10_000);
  return (
    data && new Map(data.items.map(({ id, runId }) => [id, runs.find((run) => run.id === runId)?.attempt]))
  );
}
