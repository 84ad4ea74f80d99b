import { fstatSync } from 'node:fs';
import { path } from '../../control-plane/http/encoding.js';
import { plain } from '../../logging/plain-text.js';
import type { TaskPatch } from '../../protocol/hands-on.js';
import { TASK_BRANCHES } from '../../protocol/ids.js';
import { builtInOnly } from '../built-in-only.js';
import type { Operator } from '../commands/with-client.js';
import { note, printJson } from '../output.js';

/** A carriage return that ends its line moves nothing out of sight. */
const CONTROL_SIGNS = /(?!\r\n|[\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export async function diffTask(
  { client }: Operator,
  reference: string,
  { json }: { json?: boolean },
): Promise<void> {
  const { id, publicId } = await client.tasks.get(reference);
  const change = await client
    .ext<TaskPatch>('GET', path`/tasks/${id}/patch`, undefined, { retry: false })
    .catch(
      builtInOnly(client, `Fetch the branch ${TASK_BRANCHES}${publicId} to read the change: "task diff"`),
    );
  const bytes = Buffer.from(change.patch, 'base64');
  if (json) return printJson({ ...change, patch: bytes.toString() });
  if (change.unfinished) note(`This is unfinished work, saved as ${change.commit.slice(0, 12)}.`);
  process.stdout.write(fstatSync(process.stdout.fd).isFile() ? bytes : harmless(bytes));
}

/** A pipe may end at a terminal too. A reviewer must see that such a sign is there, so it is spelt out. */
function harmless(patch: Buffer): Buffer | string {
  const text = patch.toString();
  const shown = text.replace(
    CONTROL_SIGNS,
    (sign) => `<U+${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
  if (shown === text && !process.stdout.isTTY) return patch;
  if (shown !== text)
    note('Control characters are shown as <U+…>. Redirect the output to a file for the exact patch.');
  return plain(shown);
}
