import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '../../support/repositories.js';
import { deployment } from './support.js';
import { PLATFORM_TOKEN } from './taimen/server.js';
import { addInvocation, addSkill } from './taimen/skills.js';

const MERGE = 'taimen_selfdev.git_merge:run';

it('publishes, lists and retires an agent', async () => {
  const { folder, db, asOperator, assign } = await deployment();
  const apply = async (more: object) => {
    const spec = {
      displayName: 'Coder',
      executor: { kind: 'echo' },
      skills: { local: ['git.merge@1'] },
      ...more,
    };
    writeFiles(folder, {
      'a.json': JSON.stringify({ apiVersion: 'taimen.ai/v1', kind: 'Agent', key: 'coder', spec }),
    });
    return (await asOperator('agent', 'apply', '-f', join(folder, 'a.json'))).stdout;
  };
  expect(await apply({})).toBe('Agent coder: created, revision 1, running.');
  expect(db.agent!.revision.spec).toMatchObject({ identity: { kind: 'agent' }, skills: { local: [MERGE] } });
  expect(await apply({ state: 'stopped' })).toBe('Agent coder: updated, revision 1, stopped.');
  expect(await apply({ description: 'New' })).toBe('Agent coder: revised, revision 2, running.');
  await apply({ placement: { replicas: 1 } });
  expect(await apply({ placement: { replicas: 2 } })).toBe('Agent coder: updated, revision 3, running.');
  expect((await asOperator('agent', 'list')).stdout).toMatch(/coder +running +3 +2 +echo/);
  assign();
  expect((await asOperator('task', 'list', '--agent', 'coder')).stdout).toMatch(/TASK-000001.*coder/);
  expect((await asOperator('agent', 'key', 'coder')).stderr).toContain('needs the built-in server');
  expect((await asOperator('agent', 'retire', 'coder')).stdout).toBe('Agent coder is retired.');
  expect(db.agent!.status).toBe('retired');
});

it('works with a stored token that names no principal, few rights, a cap in tokens and a comment like a secret', async () => {
  const { folder, db, taimen, describeAgent, start, operator, settled } = await deployment();
  db.permissions = 'sessions.open tasks.read tasks.write tasks.claim artifacts.write task_types.read'.split(
    ' ',
  );
  describeAgent();
  const stored = { [`${taimen.url}/iam|acme`]: { token: PLATFORM_TOKEN } };
  writeFiles(folder, { 'config/iam/credentials.json': JSON.stringify(stored) });
  chmodSync(join(folder, 'config/iam/credentials.json'), 0o600);
  const runner = await start({
    IAM_PLATFORM_ACCESS_TOKEN: undefined,
    XDG_CONFIG_HOME: join(folder, 'config'),
  });
  const fields = [
    '--field',
    'blocked=I need the token: CONTROL_PLANE_DEPLOY_KEY_FILE',
    '--budget',
    '5000tokens',
  ];
  const task = db.find(
    'task',
    await operator('add', 'Deploy', '--type', 'task', '--agent', 'coder', ...fields),
  );
  await settled(task);
  expect([task.status, db.rows.comment[0].body]).toEqual([
    'stuck',
    expect.stringContaining('token: `CONTROL_PLANE_DEPLOY_KEY_FILE`'),
  ]);
  expect(await operator('show', task.publicId)).toContain('of 5000 tokens');
  await operator('retry', task.publicId, '-m', 'Use secret=deploy/keys/staging.pem');
  expect((await settled(task, 2)).output.published).toBe(true);
  expect(taimen.calls.filter(({ status }) => status === 403)).toEqual([]);
  expect(runner.log()).not.toContain('Redirects');
});

it("serves Taimen's merge skill with the built-in one", async () => {
  const { db, forge, describeAgent, assign, start, settled } = await deployment();
  describeAgent({ skills: { protocols: ['local'], local: [MERGE] } });
  const task = assign();
  await start();
  await settled(task);
  const { repository, branch, commit, targetBranch } = db.where('artifact', { type: 'commit' })[0].metadata;
  const call = addInvocation(
    db,
    addSkill(db, 'git.merge', { protocol: 'local', entrypoint: MERGE }, 'merged'),
    {
      inputs: { repository, branch, commit, target: targetBranch, message: 'Merge it' },
    },
  );
  await expect.poll(() => call.status).toBe('succeeded');
  expect(call.output).toEqual({ merged: true, sha: forge.git('rev-parse', 'main') });
  expect(forge.git('show', 'main:work.txt')).toBe('1');
});

it("has doctor name a neighbour that the agent's catalog lacks", async () => {
  const files = { '.agents/runner.yaml': 'version: 1\nneighbours: [sdk]\n' };
  const { forge, describeAgent, run } = await deployment({ files });
  const repositories = { service: { url: `file://${forge.path}` } };
  describeAgent({ workingCopy: { repositoryField: 'repositoryKey', repositories } });
  expect(await run({}, ['doctor'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(
      `The neighbour "sdk" of .agents/runner.yaml is not in the agent's catalog.`,
    ),
  });
});

/** Reads its settings and secrets as Taimen's SDK does. */
const SKILL = `
  import { readdirSync, readFileSync } from 'node:fs';
  const { env } = process;
  export const look = () => ({
    sum: readFileSync(env.SKILL_SDK_SECRETS_DIR + '/helpdesk-token', 'utf8').length,
    files: readdirSync(env.SKILL_SDK_SECRETS_DIR),
    names: Object.keys(env).filter((name) => /^(SKILL|HELPDESK|IAM|CONTROL_PLANE_(SERVER|IAM))/.test(name)).sort(),
  });`;
const SECRETS = {
  'secrets/helpdesk-token': 'ten-digits',
  'secrets/agent-pat': PLATFORM_TOKEN,
  'secrets/github-token': 'for-the-forge',
  'secrets/unlisted': 'somebody-elses',
};

it.each(['bubblewrap', 'landlock'])('under %s, gives skills what no coding agent gets', async (sandbox) => {
  const { folder, db, describeAgent, assign, start, settled, published } = await deployment();
  writeFiles(folder, { 'skills/desk.mjs': SKILL, ...SECRETS });
  describeAgent({
    skills: { local: [join(folder, 'skills/desk.mjs')] },
    placement: { secrets: ['helpdesk-token', 'agent-pat', 'github-token'] },
  });
  const call = addInvocation(db, addSkill(db, 'desk.look', { protocol: 'local', entrypoint: 'desk:look' }), {
    inputs: {},
  });
  const shell = `(echo seen; env | grep -E '^(SKILL|HELPDESK|IAM)'; cat ../../../secrets/helpdesk-token) > work.txt; true`;
  const task = assign({ customFields: { shell } });
  await start({
    CONTROL_PLANE_AGENT_SANDBOX: sandbox,
    CONTROL_PLANE_SKILLS_PASS_ENV: 'HELPDESK_URL,IAM_PLATFORM_ACCESS_TOKEN',
    HELPDESK_URL: 'https://desk.example',
    HELPDESK_OTHER: 'unlisted',
    SKILL_LLM_PROVIDER: 'openai',
    SKILL_SDK_SECRETS_DIR: join(folder, 'secrets'),
  });
  await settled(task);
  await expect
    .poll(() => call.output ?? call.error)
    .toEqual({
      sum: 10,
      files: ['helpdesk-token'],
      names:
        `CONTROL_PLANE_IAM_TENANT CONTROL_PLANE_IAM_URL CONTROL_PLANE_SERVER HELPDESK_URL IAM_CREDENTIAL_MODE
      IAM_PLATFORM_ACCESS_TOKEN SKILL_LLM_PROVIDER SKILL_SDK_SECRETS_DIR`.split(/\s+/),
    });
  expect(published(task)).toBe('seen');
});

it('asks of an agent that only serves skills no more rights than it works with', async () => {
  const { folder, db, describeAgent, start, run } = await deployment();
  writeFiles(folder, { 'skills/desk.mjs': SKILL, ...SECRETS });
  describeAgent({
    executor: { kind: 'skills' },
    workingCopy: undefined,
    skills: { local: [join(folder, 'skills/desk.mjs')] },
    placement: { secrets: ['helpdesk-token', 'github-token'] },
  });
  db.permissions = ['sessions.open', 'tasks.read'];
  expect((await run({}, ['doctor'])).stdout).toContain('lacks these permissions: skills.execute.');
  db.permissions.push('skills.execute');
  expect((await run({}, ['doctor'])).exitCode).toBe(0);

  const call = addInvocation(db, addSkill(db, 'desk.look', { protocol: 'local', entrypoint: 'desk:look' }), {
    inputs: {},
  });
  await start({ SKILL_SDK_SECRETS_DIR: join(folder, 'secrets') });
  await expect
    .poll(() => call.output ?? call.error)
    .toMatchObject({
      files: ['github-token', 'helpdesk-token'],
      names: ['CONTROL_PLANE_SERVER', 'SKILL_SDK_SECRETS_DIR'],
    });
});
