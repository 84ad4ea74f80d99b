import { expect, onTestFinished, test } from 'vitest';
import { startFront } from '../support/forges/front.js';
import { openForges } from '../support/forges/open.js';
import { freePort } from '../support/tools.js';

const FORGE_TOKEN = 'a-made-up-token';

test.each([
  ['https://github.com/team/service.git', {}, 'github', 'https://api.github.com', 'team/service'],
  ['git@github.com:team/service.git', {}, 'github', 'https://api.github.com', 'team/service'],
  ['ssh://git@gitlab.com:22/a/b/service', {}, 'gitlab', 'https://gitlab.com/api/v4', 'a/b/service'],
  ['https://codeberg.org/team/service/', {}, 'gitea', 'https://codeberg.org/api/v1', 'team/service'],
  [
    'https://git.example:8443/team/service',
    { CONTROL_PLANE_FORGE: 'github' },
    'github',
    'https://git.example:8443/api/v3',
    'team/service',
  ],
  [
    'https://git.example/code/team/service',
    { CONTROL_PLANE_FORGE: 'gitea' },
    'gitea',
    'https://git.example/code/api/v1',
    'team/service',
  ],
  [
    'https://git.example/lab/a/b/service',
    { CONTROL_PLANE_FORGE: 'gitlab', CONTROL_PLANE_FORGE_URL: 'https://git.example/lab/api/v4' },
    'gitlab',
    'https://git.example/lab/api/v4',
    'a/b/service',
  ],
])('%s is found with no request', async (url, variables, name, apiUrl, path) => {
  const { forges } = await openForges({ FORGE_TOKEN, ...variables });
  expect(await forges.open(url)).toMatchObject({ forge: { name }, apiUrl, path });
});

test.each([
  ['https://github.com/team/service', {}, 'Set FORGE_TOKEN'],
  ['/srv/team/service.git', { FORGE_TOKEN }, 'is a folder'],
  ['https://github.com/service', { FORGE_TOKEN }, 'owner and name'],
  [
    'https://github.com/team/service',
    { FORGE_TOKEN, CONTROL_PLANE_FORGE: 'svn' },
    'Choose from gitea, github, gitlab',
  ],
  [
    'https://github.com/team/service',
    { CONTROL_PLANE_GITHUB_APP_ID: '1' },
    'CONTROL_PLANE_GITHUB_APP_KEY_FILE',
  ],
])('%s with %o is refused with the cause', async (url, variables, cause) => {
  await expect((await openForges(variables)).forges.open(url)).rejects.toThrow(cause);
});

test('the token is not sent to another host than FORGE_HOST', async () => {
  const front = await startFront(await freePort());
  onTestFinished(front.close);
  const { forges } = await openForges({
    FORGE_TOKEN,
    CONTROL_PLANE_FORGE: 'gitea',
    FORGE_HOST: 'localhost:1',
  });
  const { repository } = await forges.open(`${front.url}/team/service`);
  await expect(repository.self()).rejects.toThrow('The token goes to https://localhost:1 alone');
  expect(front.requests).toEqual([]);
});
