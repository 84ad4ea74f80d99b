import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';
import { containmentSuite, startRunner } from './containment-suite.js';
import { containment, uniqueSleep } from './support.js';

const OFF = { CONTROL_PLANE_AGENT_SANDBOX: 'off' };

describe('a process with no sandbox', () => containmentSuite('off'));

describe('reaping', () => {
  async function orphan() {
    const { processes, folder } = containment(OFF);
    const { sleep, alive } = uniqueSleep();
    const runner = startRunner(folder, OFF, `exec ${sleep}`, 'T-7');
    await expect.poll(alive).toBe(1);
    await runner.kill();
    const records = join(folder, 'data/runtime/processes');
    return { processes, alive, records, record: join(records, readdirSync(records)[0]) };
  }

  it('keeps to the owner that is named, and passes over damaged records', async () => {
    const { processes, alive, records } = await orphan();
    writeFileSync(join(records, '123456789012345.json'), '{"vers');
    expect([await processes.reap('T-8'), alive()]).toEqual([0, 1]);
    expect([await processes.reap('T-7'), alive()]).toEqual([1, 0]);
  });

  it('does not judge a runner of another PID namespace', async () => {
    const { processes, alive, record } = await orphan();
    writeFileSync(record, readFileSync(record, 'utf8').replace('pid:[', 'pid:[1'));
    expect([await processes.reap(), alive()]).toEqual([0, 1]);
  });
});

describe('a host that forbids bubblewrap', () => {
  function forbidding(mode: string) {
    const bin = join(scratch(), 'bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'bwrap'), '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1', { mode: 0o755 });
    return containment({ PATH: `${bin}:${process.env.PATH}`, CONTROL_PLANE_AGENT_SANDBOX: mode });
  }

  it('runs without it by default, and says so', async () => {
    const { processes, sh, logged } = forbidding('auto');
    expect((await sh('echo fine')).lines).toEqual(['fine']);
    expect(processes.readiness()).toMatchObject({ ready: true, details: { sandbox: false } });
    expect(logged.join()).toContain('No permissions');
  });

  it('refuses to start when the sandbox is required', async () => {
    const { processes, sh } = forbidding('required');
    await expect(processes.onModuleInit()).rejects.toThrow(/required.*No permissions/);
    await expect(sh('echo fine')).rejects.toMatchObject({ code: 'sandbox_unavailable' });
  });
});
