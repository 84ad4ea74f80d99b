import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { writeDescription } from '../../support/descriptions.js';
import { startHttpsForge } from '../../support/https-forge.js';
import { folderOfPrograms } from '../../support/programs.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { freePort } from '../../support/tools.js';

function host(programs = ['git', 'rm', 'setpriv', 'sh']) {
  const folder = scratch();
  const bin = folderOfPrograms(folder, programs);
  const run = (args: string[], env = {}) =>
    cpa(folder, ['doctor', ...args], { PATH: bin, CONTROL_PLANE_AGENT_ADAPTER: 'echo', ...env });
  const doctor = async (args: string[], env = {}) => {
    const { stdout, exitCode } = await run([...args, '--json'], env);
    const { findings } = JSON.parse(stdout) as { findings: Record<string, string>[] };
    for (const { status, fix } of findings) expect(fix === null).toBe(status === 'ok');
    const having = (wanted: string) =>
      findings
        .filter(({ status }) => status === wanted)
        .map(({ check, message, fix }) => `${check}: ${message} ${fix}`);
    return {
      exitCode,
      stdout,
      passed: having('ok'),
      warnings: having('warning'),
      failures: having('failure'),
    };
  };
  return { folder, bin, run, doctor };
}

const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

it('passes a working set-up, warns of what is weak, and leaves the forge as it was', async () => {
  const { folder, run } = host();
  const forge = createForge(folder, 'service', {
    '.agents/runner.yaml': 'version: 1\nchecks: [{name: a, run: make}]',
  });
  const { stdout, exitCode } = await run(['--repo', forge.path], {
    CONTROL_PLANE_AGENT_CONCURENCY: '2',
    CONTROL_PLANE_AGENT_CHECKS: 'off',
  });
  expect(stdout).toMatch(/^ok +repository service +The forge accepts a push/m);
  expect(stdout).toMatch(
    /^WARN +sandbox .*\n +Fix: (Install the package bubblewrap|Unset CONTROL_PLANE_AGENT_SANDBOX)/m,
  );
  expect(stdout).toMatch(/^WARN +settings +CONTROL_PLANE_AGENT_CONCURENCY is set, but nothing reads it/m);
  expect(stdout).toMatch(/has checks, which this runner does not run/);
  expect(exitCode).toBe(0);
  expect(forge.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});

it('checks every repository and agent that `up` would be given', async () => {
  const { folder, doctor } = host();
  const forge = createForge(folder, 'service', { 'README.md': 'Hello\n' });
  const repos = ['--repo', forge.path, '--repo', `file://${folder}/gone.git`];
  const plain = await doctor(repos);
  expect(plain.failures).toEqual(like(/gone/));
  expect(plain.passed).toContainEqual(expect.stringMatching(/^repository.*service/));

  const agents = [
    writeDescription(folder, {}, 'one'),
    writeDescription(folder, { executor: { kind: 'codex' } }, 'two'),
  ];
  const team = await doctor([...repos, ...agents.flatMap((file) => ['--agent', file])]);
  expect(team.failures).toEqual(like(/^[^:]*: (?!\S*one\.yaml).*gone/, /two\.yaml: .*codex/));
  expect((await doctor(['--agent', agents[0], '--agent', agents[0]])).failures).toEqual(like(/given twice/));
});

it('reports every bad setting, with status 2', async () => {
  const env = {
    CONTROL_PLANE_AGENT_SPARES: 'maybe',
    CONTROL_PLANE_AGENT_PORT: 'x',
    CONTROL_PLANE_AGENT_PUBLISH_HOOK: 'ask "me',
  };
  expect(await host().doctor([], env)).toMatchObject({
    exitCode: 2,
    failures: like(/PORT is "x".*whole number/, /PUBLISH_HOOK.*quotes closed/, /SPARES is "maybe".*yes\/no/),
  });
});

it('names missing programs and a full disk', async () => {
  expect(await host([]).doctor([], { CONTROL_PLANE_AGENT_MIN_FREE_DISK: '9000TB' })).toMatchObject({
    exitCode: 1,
    failures: like(/^git.*Install git/, /^disk.*MIN_FREE_DISK/),
  });
});

it('names skills, a prompt file and a publish hook that cannot work', async () => {
  const { folder, doctor } = host();
  const { failures, passed, warnings } = await doctor([], {
    CONTROL_PLANE_ECHO_PROMPT_FILE: 'rules.md',
    CONTROL_PLANE_SKILLS_PROTOCOLS: 'local,http,mcp,htp',
    CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: './words.mjs',
    CONTROL_PLANE_SKILLS_HTTP_ALLOWED_ORIGINS: 'https://skills.example',
    CONTROL_PLANE_AGENT_PUBLISH_HOOK: `${folder}/ask --strict`,
  });
  expect(failures).toEqual(like(/rules\.md cannot be read/, /no skill protocol "htp"/, /ask cannot be run/));
  expect(passed).toContainEqual(expect.stringContaining('It serves https://skills.example.'));
  expect(warnings).toContainEqual(expect.stringMatching(/^skills local.*cannot be loaded.*words\.mjs/));
  expect(warnings).toContainEqual(expect.stringContaining('skills mcp: It is off'));
});

it('tells an agent that is missing from one that is logged out', async () => {
  const { bin, doctor } = host();
  const env = { CONTROL_PLANE_AGENT_ADAPTER: 'claude-code' };
  writeFiles(bin, { codex: '#!/bin/sh\nexit 1' });
  chmodSync(join(bin, 'codex'), 0o755);
  const { failures, warnings } = await doctor([], env);
  expect(failures).toEqual(like(/claude is not installed.*CONTROL_PLANE_CLAUDE_BINARY/));
  expect(warnings).toContainEqual(expect.stringMatching(/Codex is not logged in.*codex login/));
});

it('tells a token that cannot read from one that cannot push, and prints neither', async () => {
  const { folder, doctor } = host();
  createForge(folder);
  const forge = await startHttpsForge(folder);
  const token = 'a-token-of-the-forge';
  const examine = async () => {
    const url = `https://runner:${token}@${forge.host}/service.git`;
    const { stdout, failures } = await doctor(['--repo', url], { GIT_SSL_CAINFO: forge.certificate });
    expect(stdout).not.toContain(token);
    return failures;
  };
  expect(await examine()).toEqual(like(/cannot be cloned.*Authentication failed.*credential/));
  forge.tokens.set(token, 'read');
  expect(await examine()).toEqual(like(/does not accept a push.*403.*write access/));
  forge.tokens.set(token, 'write');
  expect(await examine()).toEqual([]);
  forge.tokens.clear();
  expect(await examine()).toEqual(like(/forge cannot be read/));
});

it("checks a description's parameters, pins and runner file", async () => {
  const { folder, doctor } = host();
  const service = createForge(folder, 'service', {
    '.agents/runner.yaml': 'version: 2',
    '.gitattributes': '*.bin filter=lfs',
  });
  const [sdk, platform] = [createForge(folder, 'sdk'), createForge(folder, 'platform')];
  platform.commit({}, { sdk: sdk.first, lost: '1'.repeat(40) });
  const file = writeDescription(folder, {
    identity: { kind: 'agent', permissions: ['tasks.read'] },
    executor: { kind: 'echo', params: { colour: 'red' } },
    workingCopy: {
      repository: service.path,
      superproject: platform.path,
      neighbours: { sdk: sdk.path, lost: sdk.path, absent: sdk.path },
    },
  });
  const { failures, passed } = await doctor(['--agent', file]);
  expect(failures).toEqual(
    like(
      /lacks these permissions: sessions.open/,
      /params\.colour is unknown/,
      /\$\.version must be 1/,
      /Install git-lfs/,
      /lost.*cannot be fetched/,
      /no submodule at absent/,
    ),
  );
  expect(passed).toContainEqual(
    expect.stringContaining(`neighbour sdk: Pinned at ${sdk.first.slice(0, 12)}`),
  );
});

it("asks the Control Plane with the runner's key, and checks the revision that it holds", async () => {
  const { folder, doctor } = host();
  const { url } = await startDaemon(folder, ['serve']);
  const file = writeDescription(folder, {
    state: 'stopped',
    identity: { kind: 'agent', permissions: ['tasks.read'] },
  });
  const { apiKey } = JSON.parse((await cpa(folder, ['agent', 'apply', '-f', file, '--json'])).stdout);
  const ask = (server: string, key: string) =>
    doctor([], { CONTROL_PLANE_SERVER: server, CONTROL_PLANE_API_KEY: key });

  const known = await ask(url, apiKey);
  expect(known.failures).toEqual(like(/lacks these permissions: sessions.open/, /is stopped/));
  expect(known.passed).toContainEqual(expect.stringContaining('the description of agent coder'));
  expect((await ask(url, 'not-the-key')).failures).toEqual(like(/Check CONTROL_PLANE_API_KEY/));
  const closed = `http://127.0.0.1:${await freePort()}`;
  expect((await ask(closed, apiKey)).failures).toEqual(like(/cannot be reached.*CONTROL_PLANE_SERVER/));
});
