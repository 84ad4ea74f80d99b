import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { execaSync } from 'execa';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createSecrets } from '../../src/modules/config/redaction.js';
import { readSettings } from '../../src/modules/config/settings.js';
import { Secrets } from '../../src/modules/portability/secrets.js';
import { noise, privateKey } from '../support/fake-secrets.js';
import { cleanEnvironment } from '../support/core.js';
import { writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

const base64 = (text: string) => Buffer.from(text).toString('base64');
const secretsOf = (folder: string, extra = {}) =>
  createSecrets(readSettings(cleanEnvironment(folder, extra)));

describe('the usual places', () => {
  const VALUE = noise(28, 'held');
  it.each([
    ['.npmrc', `fund=false\n//npm.corp.net/:_authToken=${VALUE}\n`],
    ['.npmrc', `\uFEFF_auth = "${base64(`bot:${VALUE}`)}"\r\n`],
    ['.npmrc', `//npm.corp.net/:_password=${base64(VALUE)}\n`],
    ['.yarnrc.yml', `npmScopes:\n  corp:\n    npmAuthToken: ${VALUE}\n`],
    ['.config/pip/pip.conf', `[global]\nindex-url = https://bot:${VALUE}@pypi.corp.net/simple\n`],
    ['.pypirc', `[corp]\nusername = bot\npassword = ${VALUE}\n`],
    ['.cargo/credentials.toml', `[registries.corp]\ntoken = "Bearer ${VALUE}"\n`],
    ['.m2/settings.xml', `<server><id>corp</id><password>${VALUE}</password></server>`],
    ['.gradle/gradle.properties', `corpPassword=${VALUE}\n`],
    ['.gem/credentials', `---\n:rubygems_api_key: ${VALUE}\n`],
    ['.bundle/config', `---\nBUNDLE_GEMS__CORP__NET: "bot:${VALUE}"\n`],
    ['.config/composer/auth.json', JSON.stringify({ 'github-oauth': { 'github.com': VALUE } })],
    ['.nuget/NuGet/NuGet.Config', `<add key="ClearTextPassword" value="${VALUE}" />`],
    ['.netrc', `machine corp.net\n  login bot\n  password ${VALUE}\n`],
    ['.docker/config.json', JSON.stringify({ auths: { 'corp.net': { auth: base64(`bot:${VALUE}`) } } })],
    ['.claude/.credentials.json', JSON.stringify({ claudeAiOauth: { refreshToken: VALUE } })],
    ['.codex/auth.json', JSON.stringify({ tokens: { access_token: VALUE } }, null, 2)],
    ['.local/share/opencode/auth.json', JSON.stringify({ corp: { type: 'oauth', refresh: VALUE } })],
  ])('holds the credential in ~/%s', (path, content) => {
    const folder = scratch();
    writeFiles(join(folder, 'home'), { [path]: content });
    expect(secretsOf(folder).mask(`a ${VALUE} b`)).toBe('a <redacted> b');
  });

  it('holds none of the ordinary values beside them', () => {
    const folder = scratch();
    const ordinary = {
      'home/.npmrc': 'registry=https://npm.corp.net/\n',
      'home/.yarnrc.yml': 'npmAuthToken: ${NPM_TOKEN}\nnpmAlwaysAuth: true\n',
      'home/.netrc': 'machine ftp.corp.net login anonymous password anonymous\n',
      'home/.gitconfig': `[user]\n  signingkey = ${'3AA5C34371567BD2'}\n`,
      'mounted/namespace': 'control-plane',
      'mounted/username': 'deploy-bot',
      'mounted/stage': 'production',
      'mounted/db-password': 'postgres',
      'mounted/ca.crt': `-----BEGIN CERTIFICATE-----\n${noise(64)}\n-----END CERTIFICATE-----\n`,
    };
    writeFiles(folder, ordinary);
    const secrets = secretsOf(folder, {
      CREDENTIALS_DIRECTORY: join(folder, 'mounted'),
      CONTROL_PLANE_AGENT_SIGNING_KEY: '3AA5C34371567BD2',
    });
    expect(Object.values(ordinary).filter((text) => secrets.occurIn(text))).toEqual([]);
  });

  it.each(['FORGE_TOKEN_FILE', 'DB_PASSWORD_FILE', 'CONTROL_PLANE_GITHUB_APP_KEY_FILE'])(
    'holds what %s names, whatever it looks like',
    (variable) => {
      const folder = scratch();
      writeFiles(folder, { value: '\uFEFFplain words, really\r\n' });
      const secrets = secretsOf(folder, { [variable]: join(folder, 'value') });
      expect(secrets.mask('plain words, really!')).toBe('<redacted>!');
    },
  );

  it('holds each line of the signing key, also when its public half is named', () => {
    const [folder, key] = [scratch(), privateKey()];
    writeFiles(folder, { 'home/signing': key });
    const secrets = secretsOf(folder, { CONTROL_PLANE_AGENT_SIGNING_KEY: '~/signing.pub' });
    expect(secrets.mask(key.split('\n')[5])).toBe('<redacted>');
  });
});

describe('a followed path', () => {
  it('is held as it appears and rotates, and the replaced value stays held', async () => {
    const [path, secrets] = [join(scratch(), 'token'), new Secrets()];
    secrets.addFile(path);
    for (const round of [1, 2, 3]) {
      writeFileSync(path, noise(30, round));
      await nextTurn();
      expect(secrets.occurIn(noise(30, round))).toBe(true);
    }
    expect(secrets.values()).toHaveLength(3);
  });

  it('is read while nothing is redacted', () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const [path, secrets] = [join(scratch(), 'token'), new Secrets()];
    secrets.addFile(path);
    writeFileSync(path, noise(30));
    vi.advanceTimersByTime(1500);
    rmSync(path);
    expect(secrets.values()).toEqual([noise(30)]);
  });

  it('follows a volume as Kubernetes swaps it', async () => {
    const [folder, secrets] = [scratch(), new Secrets()];
    const publish = (version: number) => {
      writeFiles(folder, { [`..${version}/api`]: noise(30, version) });
      symlinkSync(`..${version}`, join(folder, '..next'));
      renameSync(join(folder, '..next'), join(folder, '..data'));
    };
    publish(1);
    symlinkSync('..data/api', join(folder, 'api'));
    secrets.addFile(folder);
    publish(2);
    writeFiles(folder, { 'more/app.env': `MODE=production\nDB_PASSWORD=${noise(30, 3)}\n` });
    expect(secrets.values()).toEqual([1, 2, 3].map((seed) => noise(30, seed)));
  });

  it('keeps its last value once released, and a bounded number of earlier ones', async () => {
    const [path, secrets] = [join(scratch(), 'token'), new Secrets()];
    const release = secrets.addFile(path);
    for (let round = 0; round < 50; round++) {
      secrets.forms();
      writeFileSync(path, noise(30, round));
      await nextTurn();
    }
    release();
    writeFileSync(path, noise(30, 'later'));
    expect(secrets.values().at(-1)).toBe(noise(30, 49));
    expect(secrets.values()).toHaveLength(33);
  });

  it('passes over a pipe, a loop of links and a path below a file', () => {
    const [folder, secrets] = [scratch(), new Secrets()];
    mkdirSync(join(folder, 'inner'));
    execaSync('mkfifo', [join(folder, 'pipe')]);
    symlinkSync('..', join(folder, 'inner/up'));
    symlinkSync('self', join(folder, 'self'));
    writeFiles(folder, { token: noise(30) });
    secrets.addFile(folder);
    secrets.addFile(join(folder, 'token/below'));
    expect(secrets.values()).toEqual([noise(30)]);
  });
});
