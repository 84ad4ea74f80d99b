import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { containment, uniqueSleep } from '../support.js';

it('fails as processes_survived when a descendant cannot be killed, and keeps its record', async () => {
  const { processes, request, folder } = containment({ CONTROL_PLANE_AGENT_SANDBOX: 'off' });
  const { sleep, alive } = uniqueSleep();
  const child = await processes.start(request(`${sleep} >&- 2>&- & cat`));
  await expect.poll(alive).toBe(1);

  // The kernel's answer for another user's process. Each attempt also moves the clock on.
  let now = performance.now();
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  vi.spyOn(process, 'kill').mockImplementation(() => {
    throw Object.assign(new Error('kill EPERM'), { code: 'EPERM' });
  });
  child.closeInput();

  await expect(child.exited).rejects.toMatchObject({ code: 'processes_survived' });
  expect(readdirSync(join(folder, 'data/runtime/processes'))).toHaveLength(1);
});
