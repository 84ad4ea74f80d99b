import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { CREDENTIALS } from '../../publish/gate/corpus/credentials.js';
import { SAMPLES } from '../../publish/gate/corpus/samples.js';
import { base64, LOOKS } from '../../publish/gate/corpus/values.js';
import { noise } from '../../support/fake-secrets.js';
import { writeFiles } from '../../support/repositories.js';

const login = (refreshToken: string) => JSON.stringify({ claudeAiOauth: { refreshToken } });

const site = sharedSite(({ folder, env, forge }) => {
  forge.commit({ '.agents/gate-allow': 'allowed.txt\n' });
  writeFiles(folder, {
    'forge-token': `${noise(30, 'first')}\n`,
    'mounted/webhook': noise(30, 'mounted'),
    'home/.npmrc': `//npm.corp.net/:_authToken=${noise(30, 'registry')}\n`,
    'home/.claude/.credentials.json': login(noise(30, 'login')),
  });
  Object.assign(env, {
    FORGE_TOKEN_FILE: join(folder, 'forge-token'),
    CREDENTIALS_DIRECTORY: join(folder, 'mounted'),
  });
});

const writing = (files: Record<string, string | Buffer>) =>
  Object.entries(files)
    .map(
      ([path, content]) =>
        `mkdir -p "$(dirname '${path}')"; echo '${base64(content)}' | base64 -d > '${path}'`,
    )
    .join('\n');

test.each([
  ['netrc on three lines', 'a word and a year'],
  ['a YAML file of secrets', 'random letters and digits'],
  ['a Python file of credentials', 'random letters and digits'],
  ['dotenv', 'twelve characters with symbols'],
  ['dotenv', 'a word and a year'],
  ['kubeconfig with a key', 'digits'],
  ['a TLS Secret', 'digits'],
  ['npm with _auth', 'a word and a year'],
  ['Terraform state', 'a word and a year'],
  ["Rails' master key", 'digits'],
  ["a GitHub App's token", 'digits'],
] as const)('%s is held (%s)', async (kind, look) => {
  const [, path, content] = CREDENTIALS.find(([name]) => name === kind)!;
  const task = site.task();
  const attempt = await task.attempt(writing({ [path]: content(LOOKS[look]) }));
  task.expectHeld(attempt, 'secret_detected', path);
  expect(attempt.sent).not.toContain(LOOKS[look]);
  await task.cancel();
});

test('samples are pushed', async () => {
  const task = site.task();
  const attempt = await task.attempt(writing(SAMPLES));
  task.expectHandedIn(
    attempt,
    Object.keys(SAMPLES)
      .sort()
      .map((path) => `A ${path}`),
  );
});

test("the daemon's credentials are held and redacted, before and after they rotate", async () => {
  const seeds = ['first', 'second', 'mounted', 'registry', 'login', 'refreshed'];
  const values = seeds.map((seed) => noise(30, seed));
  const files = Object.fromEntries(seeds.map((seed) => [`${seed}/allowed.txt`, noise(30, seed)]));
  const task = site.task();
  const attempt = await task.attemptAround(`pause\n${writing(files)}\necho Saw ${values.join(' ')}`, () => {
    writeFileSync(join(site.folder, 'forge-token'), noise(30, 'second'));
    writeFileSync(join(site.folder, 'home/.claude/.credentials.json'), login(noise(30, 'refreshed')));
  });
  for (const path of Object.keys(files)) task.expectHeld(attempt, 'secret_detected', path);
  expect(attempt.sent).toContain(`Saw${' <redacted>'.repeat(seeds.length)}`);
  for (const value of values) expect(attempt.sent + site.daemon.log()).not.toContain(value);
});
