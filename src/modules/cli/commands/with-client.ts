import type { Command } from 'commander';
import { hasCode } from '../../errors/errors.js';
import type { Settings } from '../../config/settings.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';

export interface Operator {
  readonly client: ControlPlaneClient;
  readonly settings: Settings;
}

/** An action that loads its handler and the client only when it runs. The handler gets commander's arguments. */
export function withClient<Given extends unknown[]>(
  load: () => Promise<(operator: Operator, ...given: Given) => Promise<void>>,
): (this: Command, ...given: Given) => Promise<void> {
  return async function (...given) {
    const [handler, { commandSettings }, { operatorClient }] = await Promise.all([
      load(),
      import('../command-settings.js'),
      import('../operator-client.js'),
    ]);
    // As in `cpa task list | head`.
    process.stdout.on('error', (error) => {
      if (!hasCode(error, 'EPIPE')) throw error;
      process.exit();
    });
    const settings = commandSettings(this);
    await handler({ client: operatorClient(settings), settings }, ...given);
  };
}
