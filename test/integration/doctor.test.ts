import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cpa } from '../support/cpa.js';
import { folderOfPrograms } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { freePort } from '../support/tools.js';
import { AGENT_CLIS } from '../support/agent-clis.js';

it.each(['claude-code', 'codex', 'opencode'] as const)(
  'says whether the real CLI of %s is logged in',
  async (adapter) => {
    const folder = scratch();
    const PATH = folderOfPrograms(folder, ['git', 'sh', 'node', 'bwrap']);
    const url = `http://127.0.0.1:${await freePort()}`;
    const examine = async (stored: boolean) => {
      const variables = AGENT_CLIS[adapter](url, join(folder, 'home'), stored);
      const env = { ...variables, PATH, ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined };
      if (!stored) Object.assign(env, { OPENCODE_CONFIG_CONTENT: '{"autoupdate": false}' });
      const { findings } = JSON.parse(
        (await cpa(folder, ['doctor', '--adapter', adapter, '--json'], env)).stdout,
      );
      expect(findings).toContainEqual(expect.objectContaining({ check: 'sandbox', status: 'ok' }));
      return findings.find(({ check }: any) => check === `agent ${adapter}`);
    };
    expect(await examine(false)).toMatchObject({ status: 'failure', fix: expect.stringContaining('login') });
    expect(await examine(true)).toMatchObject({ status: 'ok' });
  },
);
