import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { cpa } from '../../support/cpa.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

it('names the setting when a hidden path fails setup, and then runs a script that the operator names', async () => {
  const folder = scratch();
  const forge = createForge(folder, 'service', {
    '.agents/runner.yaml': 'version: 1\nsetup: cp ~/sdk/data /tmp/prepared\n',
  });
  writeFiles(folder, { 'home/sdk/data': 'from the sdk', 'home/agent.sh': 'cp /tmp/prepared result' });
  const exec = async (env = {}) => {
    const { stdout, stderr } = await cpa(
      folder,
      ['exec', 'Copy', '--id', 'T-1', '--repo', forge.path, '--json'],
      {
        ...DEFAULT_SANDBOX,
        CONTROL_PLANE_AGENT_ADAPTER: 'command',
        CONTROL_PLANE_COMMAND: `sh ${folder}/home/agent.sh`,
        ...env,
      },
    );
    return JSON.parse(stdout || stderr).run;
  };
  expect((await exec()).output).toMatchObject({
    code: 'setup_failed',
    reason: expect.stringMatching(/denied .*data\. .*CONTROL_PLANE_AGENT_SANDBOX_READABLE/),
  });

  expect(await exec({ CONTROL_PLANE_AGENT_SANDBOX_READABLE: join(folder, 'home/sdk') })).toMatchObject({
    status: 'succeeded',
  });
  expect(forge.git('show', 'task/T-1:result')).toBe('from the sdk');
  expect(readdirSync(join(folder, 'data/worktrees/.runtime/.private/T-1'))).toEqual([]);
});
