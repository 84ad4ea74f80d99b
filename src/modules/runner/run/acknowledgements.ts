import { readControlMessages } from '../../adapter/briefing/remarks.js';
import { hasCode } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { AcknowledgeBody, ControlMessage } from '../../protocol/control-messages.js';
import type { Attempt } from './attempt.js';

export type Resolution = Pick<AcknowledgeBody, 'status' | 'safeBoundary' | 'reason'>;

const TRIES = 5;

/**
 * Resolves a run's open control messages, oldest first as the protocol demands, up to the first for which `resolve`
 * answers null. A message that is sent meanwhile changes the run's version, and it then starts over.
 */
export async function acknowledgeInOrder(
  client: ControlPlaneClient,
  attempt: Attempt,
  resolve: (message: ControlMessage) => Resolution | null,
  tries = TRIES,
): Promise<void> {
  const { run, fence, lease } = attempt;
  const options = { signal: lease.signal };
  let version: number | undefined;
  try {
    for (const message of await readControlMessages(client, run.id, options)) {
      if (message.status !== 'accepted') continue;
      const resolution = resolve(message);
      if (!resolution) return;
      version ??= (await client.runs.get(run.id, options)).version;
      const body: AcknowledgeBody = {
        ...fence,
        ...resolution,
        expectedRunVersion: version,
        expectedMessageVersion: message.version,
      };
      version = (await client.controlMessages.acknowledge(run.id, message.id, body, options)).runVersion;
    }
  } catch (error) {
    if (tries <= 1 || !hasCode(error, 'run_version_conflict', 'control_message_terminal')) throw error;
    await acknowledgeInOrder(client, attempt, resolve, tries - 1);
  }
}
