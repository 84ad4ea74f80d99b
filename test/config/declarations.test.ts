import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Ajv } from 'ajv';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { checkAgentDescription } from '../../src/modules/config/agent/check-description.js';
import { description } from '../support/descriptions.js';

const ROOT = resolve(import.meta.dirname, '../..');
const read = (name: string) => readFileSync(join(ROOT, 'config', name), 'utf8');
const accepts = new Ajv({ strict: true }).compile(JSON.parse(read('agent.schema.json')));

it('ships the schema and the settings page that the code gives', async () => {
  const checked = await execa(process.execPath, ['scripts/generate.mjs', '--check'], {
    cwd: ROOT,
    reject: false,
  });
  expect(checked).toMatchObject({ stderr: '', exitCode: 0 });
});

it.each(readdirSync(join(ROOT, 'config')).filter((name) => name.endsWith('.yaml')))(
  'has a schema that accepts the example %s',
  (name) => expect(accepts(parse(read(name)))).toBe(true),
);

it.each([
  [true, { placement: 'none' }],
  [
    true,
    {
      workingCopy: {
        repositoryField: 'repo',
        repositories: { a: { url: 'https://x.example/a', aliases: ['ядро'] } },
      },
    },
  ],
  [false, { colour: 'red' }],
  [false, { displayName: '' }],
  [false, { placement: { replicas: 21 } }],
  [false, { placement: { resources: { cpus: 0.5 } } }],
  [false, { workingCopy: { repository: '/a', repositoryField: 'repo' } }],
  [false, { workingCopy: { repositoryField: 'repo', repositories: { A: { url: 'https://x.example/a' } } } }],
])('has a schema that, like the program, says %s to %j', (valid, spec) => {
  expect(accepts(description(spec))).toBe(valid);
  expect(checkAgentDescription(description(spec)).problems.length === 0).toBe(valid);
});
