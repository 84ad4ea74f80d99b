import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { expect, onTestFinished, test } from 'vitest';
import { cpa } from '../../support/cpa.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** Runs git's commands for whoever connects on loopback, and counts both. */
async function serveSsh() {
  const counts = { connections: 0, commands: 0 };
  const server = new ssh2.Server(
    { hostKeys: [ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private] },
    (client) => {
      counts.connections++;
      onTestFinished(() => void client.end());
      client.on('authentication', (asked) => asked.accept()).on('error', () => {});
      client.on('session', (accept) =>
        accept().on('exec', (start, _refuse, { command }) => {
          counts.commands++;
          const [channel, child] = [start(), spawn('sh', ['-c', command])];
          channel.pipe(child.stdin.on('error', () => {}));
          child.stdout.pipe(channel, { end: false });
          child.on('close', (status) => (channel.exit(status ?? 1), channel.end()));
        }),
      );
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { counts, port: (server.address() as AddressInfo).port };
}

test.each([
  ['bubblewrap', 'shares one connection', true],
  ['landlock', 'shares none, as its socket may be within reach', false],
])('under %s, git %s', async (sandbox, _, shares) => {
  const folder = scratch();
  const forge = createForge(folder);
  const { counts, port } = await serveSsh();
  const { exitCode, stderr } = await cpa(
    folder,
    ['exec', 'Add a file', '--id', 'T-1', '--repo', `ssh://git@127.0.0.1:${port}${forge.path}`],
    {
      ...DEFAULT_SANDBOX,
      GIT_SSH_COMMAND:
        'ssh -F /dev/null -o IdentityFile=none -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no',
      CONTROL_PLANE_AGENT_SANDBOX: sandbox,
      CONTROL_PLANE_AGENT_ADAPTER: 'command',
      CONTROL_PLANE_COMMAND: `find ${join(folder, 'data')} -type s 2>/dev/null | wc -l > sockets.txt`,
    },
  );
  expect(exitCode, stderr).toBe(0);
  expect(forge.git('show', 'task/T-1:sockets.txt')).toBe('0');
  expect(counts.commands).toBeGreaterThanOrEqual(3);
  // The first clone has a connection of its own.
  expect(counts.connections).toBe(shares ? 2 : counts.commands);
});
