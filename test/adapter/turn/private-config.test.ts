import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PrivateConfig } from '../../../src/modules/adapter/turn/private-config.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

const DECLARED = {
  path: '.tool',
  variable: 'TOOL_HOME',
  settings: ['settings.json', '../.tool.json'],
  logins: ['auth.json'],
  sessions: ['sessions'],
};
const login = (token: string) => JSON.stringify({ account: { type: 'oauth', token } });
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

function setUp() {
  const folder = scratch();
  const real = join(folder, '.tool');
  writeFiles(real, {
    'settings.json': 'mine',
    '../.tool.json': 'beside',
    'auth.json': login('first'),
    'sessions/a/old.jsonl': 'old',
    history: 'private',
  });
  const open = async (task: string, resumeId: string | null = null) => {
    const config = new PrivateConfig(DECLARED, real, join(folder, task));
    mkdirSync(config.copy, { recursive: true });
    await config.open(resumeId);
    return config;
  };
  return { folder, real, open };
}

it('shows settings and the login, and takes back only a refresh and new sessions', async () => {
  const { real, open } = setUp();
  const config = await open('T-1');
  expect(readdirSync(config.copy).sort()).toEqual(['.tool.json', 'auth.json', 'settings.json']);
  writeFiles(config.copy, {
    'settings.json': 'hooks',
    'auth.json': login('second'),
    'sessions/a/new.jsonl': 'new',
    'sessions/a/old.jsonl': 'forged',
    'sessions/a/memory.md': '',
  });
  symlinkSync(join(real, 'history'), join(config.copy, 'sessions/a/link.jsonl'));
  await config.close();
  expect(['settings.json', 'auth.json', 'sessions/a/old.jsonl'].map((name) => read(real, name))).toEqual([
    'mine',
    login('second'),
    'old',
  ]);
  expect([readdirSync(join(real, 'sessions/a')).sort(), existsSync(config.copy)]).toEqual([
    ['new.jsonl', 'old.jsonl'],
    false,
  ]);
});

it('brings in the session to resume, and takes it back', async () => {
  const { real, open } = setUp();
  const config = await open('T-1', 'old');
  writeFiles(config.copy, {
    'sessions/a/old.jsonl': `${read(config.copy, 'sessions/a/old.jsonl')} and more`,
  });
  await config.close();
  expect(read(real, 'sessions/a/old.jsonl')).toBe('old and more');
});

it("passes one turn's refresh to another, whose stale copy never wins", async () => {
  const { real, open } = setUp();
  const [one, other] = [await open('T-1'), await open('T-2')];
  writeFiles(one.copy, { 'auth.json': login('second') });
  await one.syncLogins();
  await other.syncLogins();
  expect(read(other.copy, 'auth.json')).toBe(login('second'));
  await other.close();
  expect(read(real, 'auth.json')).toBe(login('second'));
});

it('saves the refresh that a killed daemon left', async () => {
  const { real, open } = setUp();
  writeFiles((await open('T-1')).copy, { 'auth.json': login('second') });
  await open('T-1');
  expect(read(real, 'auth.json')).toBe(login('second'));
});

it.each(['', '{"acc', '{}', '{"account":{"type":"remote"}}', '{"account":{"type":"oauth"},"other":{}}'])(
  'keeps the login when its copy becomes %j',
  async (text) => {
    const { real, open } = setUp();
    const config = await open('T-1');
    writeFiles(config.copy, { 'auth.json': text });
    await config.close();
    expect(read(real, 'auth.json')).toBe(login('first'));
  },
);

it('does not sign in a user who signed out meanwhile', async () => {
  const { real, open } = setUp();
  const config = await open('T-1');
  writeFiles(config.copy, { 'auth.json': login('second') });
  rmSync(join(real, 'auth.json'));
  await config.close();
  expect(existsSync(join(real, 'auth.json'))).toBe(false);
});
