import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { createForge, git } from './repositories.js';
import { makeFolder, removeFolder } from './scratch.js';
import { freePort, toolsFolder } from './tools.js';

const USER = 'runner';

/** A real Gitea on loopback, with a user for the runner and one for each of `people`. The caller must `stop` it. */
export async function startGitea({ actions = false, people = [] as string[] } = {}) {
  const folder = makeFolder();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, 'app.ini');
  mkdirSync(join(folder, 'home'));
  writeFileSync(config, appIni(folder, port, actions));
  const gitea = (...args: string[]) =>
    execa(join(toolsFolder('gitea'), 'bin/gitea'), ['--config', config, '--work-path', folder, ...args], {
      env: { PATH: process.env.PATH, HOME: join(folder, 'home') },
      extendEnv: false,
    });

  await gitea('migrate');
  const tokens: Record<string, string> = {};
  for (const name of [USER, ...people]) {
    const account = [
      '--username',
      name,
      '--email',
      `${name}@example.invalid`,
      '--random-password',
      '--must-change-password=false',
    ];
    const { stdout } = await gitea(
      'admin',
      'user',
      'create',
      ...account,
      '--access-token',
      '--access-token-scopes',
      'all',
    );
    tokens[name] = /\b[0-9a-f]{40}\b/.exec(stdout)![0];
  }
  const token = tokens[USER];
  const server = gitea('web');
  const exited = server.catch(() => undefined);
  const stop = async () => {
    server.kill('SIGKILL');
    await exited;
    await removeFolder(folder);
  };

  /** Calls `/api/v1<path>` as that user, and throws on a refusal. */
  const as =
    (user: string) =>
    async (path: string, body?: object, method = body ? 'POST' : 'GET'): Promise<any> => {
      const headers = { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' };
      const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method} ${path}: ${text}`);
      return text ? JSON.parse(text) : undefined;
    };
  const api = as(USER);

  /** A private repository. `commit` changes the checked-out branch as a person would, and pushes it. */
  const createRepository = async (name: string, files?: Record<string, string>, owner = USER) => {
    await as(owner)('/user/repos', { name, private: true, default_branch: 'main' });
    const address = `${url}/${owner}/${name}.git`;
    const urlWithToken = address.replace('//', `//${owner}:${tokens[owner]}@`);
    const { checkout, commit, first } = createForge(folder, name, files);
    git(checkout, 'remote', 'set-url', 'origin', urlWithToken);
    git(checkout, 'push', '-q', 'origin', 'main');
    // Gitea takes in a push after it has answered, and until then has no files and no pull requests to show.
    await vi.waitUntil(async () => !(await as(owner)(`/repos/${owner}/${name}`)).empty, {
      timeout: 60_000,
      interval: 50,
    });
    const tip = (branch: string) =>
      git(checkout, 'ls-remote', 'origin', `refs/heads/${branch}`).slice(0, 40) || null;
    return { url: address, urlWithToken, apiPath: `/repos/${owner}/${name}`, checkout, commit, first, tip };
  };

  await vi
    .waitFor(() => api('/user'), { timeout: 120_000, interval: 100 })
    .catch(async (error) => {
      await stop();
      throw error;
    });
  return { url, user: USER, token, api, as, createRepository, stop };
}

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

function appIni(folder: string, port: number, actions: boolean) {
  return `RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = ${actions}
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;
}
