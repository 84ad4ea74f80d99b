import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { cpa } from '../../support/cpa.js';
import { noise } from '../../support/fake-secrets.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

const login = (seed: string) => JSON.stringify({ refresh_token: noise(30, seed) });

/** Runs `script` as the agent `tool`, whose adapter reports a failed script as a failed tool call. */
function setUp(members = '', files = {}) {
  const folder = scratch();
  const home = join(folder, 'home');
  const forge = createForge(folder, 'service', { 'a.txt': 'a\n', ...files });
  const exec = async (script: string, env = {}) => {
    writeFileSync(
      join(folder, 'tool.mjs'),
      `export default { apiVersion: 1, adapters: [{ name: 'tool', ${members} async run({ exec, trace }) {
        const onStderr = (line) => { trace.toolCall(line, 'shell', ''); trace.toolResult(line, line, 'failed'); };
        const { stdout } = await exec({ command: 'sh', args: ['-c', ${JSON.stringify(`${script}; sleep 0.2`)}], onStderr });
        return { summary: stdout };
      } }] };`,
    );
    const { stdout, stderr } = await cpa(folder, ['exec', 'Work', '--repo', forge.path, '--json'], {
      ...DEFAULT_SANDBOX,
      CONTROL_PLANE_AGENT_PLUGINS: join(folder, 'tool.mjs'),
      CONTROL_PLANE_AGENT_ADAPTER: 'tool',
      ...env,
    });
    const { run, artifacts } = JSON.parse(stdout || stderr);
    expect(run, stdout).toMatchObject({ status: 'succeeded' });
    return artifacts.find(({ type }: any) => type === 'report').content.summary;
  };
  return { home, exec, read: (name: string) => readFileSync(join(home, name), 'utf8') };
}

describe.each(['bubblewrap', 'landlock'])('under %s', (CONTROL_PLANE_AGENT_SANDBOX) => {
  it('an adapter that declares no folders keeps its login, and changes no setting or hook', async () => {
    const { home, exec, read } = setUp('', {
      '.agents/runner.yaml': 'version: 1\nsetup: "! grep -rs refresh_token ~/.tool ~/.config/tool"\n',
    });
    const kept = [
      '.tool/settings.json',
      '.tool/hooks/start',
      '.tool.json',
      '.config/tool/rc',
      '.config/tool/plugins/a',
    ];
    writeFiles(home, {
      ...Object.fromEntries(kept.map((name) => [name, 'mine\n'])),
      '.tool/auth.json': login('first'),
      '.config/tool/auth.json': login('first'),
    });
    const paths = kept.map((name) => name.replace('.config', '$XDG_CONFIG_HOME')).join(' ');
    const summary = await exec(
      `cd; exec 2>/dev/null; cat ${paths}; for p in ${paths} .tool/new .tool/hooks/new; do echo planted | tee $p >/dev/null; done
      echo '${login('second')}' > .tool/auth.json; echo '${login('third')}' > $XDG_CONFIG_HOME/tool/auth.json
      echo ${noise(30, 'second')} ${noise(30, 'third')}`,
      { CONTROL_PLANE_AGENT_SANDBOX },
    );
    expect(summary).toBe(`${'mine\n'.repeat(kept.length)}<redacted> <redacted>`);
    expect(kept.map(read)).toEqual(kept.map(() => 'mine\n'));
    expect(['.tool/new', '.tool/hooks/new'].filter((name) => existsSync(join(home, name)))).toEqual([]);
    expect([read('.tool/auth.json'), read('.config/tool/auth.json')]).toEqual([
      `${login('second')}\n`,
      `${login('third')}\n`,
    ]);
  });

  it('the report names the setting for a path that failed a tool, and not for one that is just missing', async () => {
    const { home, exec } = setUp();
    writeFiles(home, { 'sdk/data': '' });
    const summary = await exec('cat ~/sdk/data /tmp/no-such-file ~/no-such-file', {
      CONTROL_PLANE_AGENT_SANDBOX,
    });
    expect(summary).toMatch(/denied .*data\. .*CONTROL_PLANE_AGENT_SANDBOX_READABLE/);
  });
});

it('replaces a folder that does not exist yet, in a home that is writable', async () => {
  const { home, exec } = setUp(`configFolders: [{ path: '.local/share/tool' }],`);
  const summary = await exec('echo private > ~/.local/share/tool/state; cat ~/.local/share/tool/state', {
    CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: home,
  });
  expect([summary, existsSync(join(home, '.local/share/tool/state'))]).toEqual(['private', false]);
});
