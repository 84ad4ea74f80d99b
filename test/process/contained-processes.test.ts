import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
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
