import type { Site } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';

export const runnerFile = (setup: string, more: object = {}) => ({
  '.agents/runner.yaml': JSON.stringify({ version: 1, setup, ...more }),
});

/** Waits until as many spares wait, and answers their number. A `setup` that fails ahead ends the wait with its cause. */
export function prepared({ daemon }: Site, wanted = () => 1) {
  return until(async () => {
    if (daemon.log().includes('No spare could be prepared'))
      throw new Error(
        daemon
          .log()
          .match(/.*(Setup failed|No spare).*/g)
          ?.join('\n'),
      );
    const metrics = await (await fetch(`${await daemon.listening}/metrics`)).text();
    const count = Number(/^cpa_prepared_spares\S* (\d+)/m.exec(metrics)?.[1]);
    return count >= wanted() && count;
  });
}

export const setupOf = ({ actions }: any) => actions.find(({ action }) => action === 'setup.run').metadata;
