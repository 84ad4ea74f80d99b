import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import typescript from 'typescript';
import { expect, test } from 'vitest';
import { cpa, MAIN, startDaemon } from '../support/cpa.js';
import { cleanEnvironment } from '../support/core.js';
import { git, createForge, writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

const ROOT = join(MAIN, '../..');
const GUIDE = readFileSync(join(ROOT, 'docs/reference/plugins.md'), 'utf8');

/** The guide's code blocks in one language, in order. */
const blocks = (language: string) =>
  [...GUIDE.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(([, code]) => code);

/** A reader's machine: a repository, the plugin's folder beside it, and `cpa` on the path. */
function reader() {
  const folder = scratch();
  const scripts = { format: 'echo tidy > code.txt && echo Formatted one file.' };
  const forge = createForge(folder, 'service', { 'package.json': JSON.stringify({ scripts }) });
  git(folder, 'clone', '-q', forge.path, 'service');
  const cwd = join(folder, 'cpa-adapter-chore');
  writeFiles(cwd, { 'index.mjs': blocks('js')[0] });
  const env = cleanEnvironment(folder, { npm_config_offline: 'true', npm_config_audit: 'false' });
  const prelude = `cpa() { '${process.execPath}' '${MAIN}' "$@"; }`;
  const type = (lines: string) =>
    execa('sh', ['-ec', `${prelude}\n${lines}`], { cwd, env, extendEnv: false, input: '' });
  const handedIn = () => {
    const checkout = join(folder, 'service');
    return git(
      checkout,
      'show',
      `${git(checkout, 'for-each-ref', '--format=%(refname)', 'refs/heads/task')}:code.txt`,
    );
  };
  return { cwd, type, handedIn };
}

test('the first adapter hands in a task as one file', async () => {
  const { type, handedIn } = reader();
  expect((await type(blocks('sh')[0])).stdout).toContain('Formatted one file.');
  expect(handedIn()).toBe('tidy');
});

test('packed and installed elsewhere, it hands in a task', async () => {
  const { cwd, type, handedIn } = reader();
  writeFiles(cwd, { 'package.json': blocks('json')[0] });
  expect((await type(blocks('sh')[1])).stdout).toContain('Formatted one file.');
  expect(handedIn()).toBe('tidy');
});

test('it passes the conformance kit', async () => {
  const { cwd, type } = reader();
  writeFiles(cwd, { 'conformance.mjs': blocks('js')[3] });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/control-plane-agent'));
  expect((await type('node conformance.mjs')).stdout).toBe('5 checks passed');
});

test.each([
  ['index.mjs', typescript.ModuleKind.ES2022],
  ['index.cjs', typescript.ModuleKind.CommonJS],
])("the Nest module, compiled to %s, runs on the host's Nest", async (file, module) => {
  const folder = scratch();
  const compilerOptions = { module, target: typescript.ScriptTarget.ES2022, experimentalDecorators: true };
  writeFiles(folder, { [file]: typescript.transpile(blocks('ts').at(-1)!, compilerOptions) });
  const { stdout, stderr } = await cpa(folder, ['exec', 'Greet', '--adapter', 'greeter'], {
    CONTROL_PLANE_AGENT_PLUGINS: file,
  });
  expect(stdout, stderr).toMatch(/^Hello from \d+\.\d+/);
});

test('the skill protocol answers a call, and names its failure', async () => {
  const folder = scratch();
  writeFiles(folder, { 'mirror.mjs': blocks('js')[2] });
  const { url } = await startDaemon(folder, ['up', '--adapter', 'skills'], {
    CONTROL_PLANE_AGENT_PLUGINS: './mirror.mjs',
    CONTROL_PLANE_SKILLS_PROTOCOLS: 'mirror',
  });
  const key = readFileSync(join(folder, 'data/server/operator.key'), 'utf8').trim();
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const api = async (path: string, body?: object): Promise<any> =>
    (
      await fetch(`${url}/api/${path}`, {
        headers,
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      })
    ).json();
  const implementation = { protocol: 'mirror', endpoint: 'here' };
  await api('ext/skills', {
    name: 'same',
    version: '1',
    contract: { inputs: {}, outputs: {}, implementation },
  });

  for (const [inputs, result] of [
    [{ a: 1 }, { status: 'succeeded', output: { a: 1 } }],
    [{ refuse: true }, { status: 'failed', error: { code: 'refused' } }],
  ]) {
    const { id } = await api('v1/skills/same@1:invoke', { inputs });
    await expect.poll(() => api(`v1/skill-invocations/${id}`)).toMatchObject(result);
  }
});
