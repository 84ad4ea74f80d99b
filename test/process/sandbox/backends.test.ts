import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { RunnerPaths } from '../../../src/modules/config/folders.js';
import { ContainedProcesses } from '../../../src/modules/process/contained-processes.js';
import { chooseBackend } from '../../../src/modules/process/sandbox/backends.js';
import { Bubblewrap } from '../../../src/modules/process/sandbox/bubblewrap/bubblewrap.js';
import { HostSandbox } from '../../../src/modules/process/sandbox/host-sandbox.js';
import { testCore } from '../../support/core.js';
import { scratch } from '../../support/scratch.js';

/** A host whose bubblewrap may not make namespaces. */
function forbidding(env: Record<string, string> = {}) {
  const folder = scratch();
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/bwrap'), '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1', {
    mode: 0o755,
  });
  const PATH = `${folder}/bin:${process.env.PATH}`;
  return { folder, ...testCore(folder, { PATH, CONTROL_PLANE_AGENT_SANDBOX: 'auto', ...env }) };
}

it.each(['auto', 'required'])('refuses to start under %s when no back end works', async (mode) => {
  const { settings, log, folder } = forbidding({ CONTROL_PLANE_AGENT_SANDBOX: mode });
  const sandbox = new HostSandbox(settings, log, new RunnerPaths(settings, null), [new Bubblewrap(settings)]);
  const processes = new ContainedProcesses(settings, log, new RunnerPaths(settings, null), sandbox);
  await expect(processes.onModuleInit()).rejects.toThrow(/required.*No permissions.*SANDBOX=off/);
  await expect(processes.run({ command: 'true', cwd: folder, owner: 'T-1' })).rejects.toMatchObject({
    code: 'sandbox_unavailable',
  });
});

it.each(['auto', 'landlock', 'off'])('refuses a list of hosts that %s cannot enforce', async (mode) => {
  const { settings, log } = forbidding({
    CONTROL_PLANE_AGENT_SANDBOX: mode,
    CONTROL_PLANE_AGENT_NETWORK: 'registries',
  });
  await expect(new HostSandbox(settings, log, new RunnerPaths(settings, null)).status()).rejects.toThrow(
    /NETWORK lists hosts, which only bubblewrap/,
  );
});

it("gives AppArmor's profile where that is what forbids namespaces", async () => {
  const { settings, folder } = forbidding();
  writeFileSync(join(folder, 'restricted'), '1\n');
  await expect(
    chooseBackend(settings, [new Bubblewrap(settings, join(folder, 'restricted'))]),
  ).rejects.toMatchObject({
    fix: expect.stringContaining(`profile bwrap ${folder}/bin/bwrap flags=(unconfined) { userns, }`),
  });
});

it('says that it is off', async () => {
  const { settings, log, logged } = forbidding({ CONTROL_PLANE_AGENT_SANDBOX: 'off' });
  const processes = new ContainedProcesses(settings, log, new RunnerPaths(settings, null));
  await processes.onModuleInit();
  expect(processes.readiness()).toMatchObject({ ready: true, details: { sandbox: false } });
  expect(logged.join()).toContain('No sandbox');
});
