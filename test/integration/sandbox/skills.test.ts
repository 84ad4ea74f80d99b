import { expect, test } from 'vitest';
import { ContainedProcesses } from '../../../src/modules/process/contained-processes.js';
import { startSkillRunner } from '../../skills/skill-runner.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { scratch } from '../../support/scratch.js';

test.each(['bubblewrap', 'landlock'])(
  "%s keeps a skill's temporary files from a task, whatever its id",
  async (sandbox) => {
    const env = { ...DEFAULT_SANDBOX, CONTROL_PLANE_AGENT_SANDBOX: sandbox };
    const { context, invoke, hand } = await startSkillRunner({}, env);
    const { read } = await invoke({ protocol: 'local', entrypoint: 'tools:leave' }, { name: 'skill-token' });
    await hand({ localEntrypoints: ['tools:leave'] });
    expect((await read()).status).toBe('succeeded');
    for (const owner of ['skill', 'skills']) {
      const args = ['-c', 'test -e "${TMPDIR:-/tmp}/skill-token"'];
      const seen = await context.get(ContainedProcesses).run({ command: 'sh', args, cwd: scratch(), owner });
      expect(seen.exitCode, owner).toBe(1);
    }
  },
);
