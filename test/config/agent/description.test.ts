import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { checkAgentDescription } from '../../../src/modules/config/agent/check-description.js';
import { readDescriptionFile } from '../../../src/modules/config/agent/description-file.js';
import { sentences } from '../../../src/modules/validation/problems.js';
import { description, writeDescription } from '../../support/descriptions.js';
import { scratch } from '../../support/scratch.js';

const repository = 'https://forge.example/acme/service.git';
const other = 'https://forge.example/acme/other.git';
const catalog = (repositories: object, rest = {}) => ({
  workingCopy: { repositoryField: 'repo', repositories, ...rest },
});
const problems = (value: unknown) => sentences(checkAgentDescription(value).problems);

describe('an Agent description', () => {
  it('gets its defaults, for empty fields too', () => {
    const checked = checkAgentDescription(
      description({ work: null, workingCopy: { repository, baseRef: null } }),
    );
    expect(checked.problems).toEqual([]);
    expect(checked.description.spec).toMatchObject({
      state: 'running',
      work: { onlyAssigned: true, includeSubprojects: false, taskTypes: [] },
      workingCopy: { baseRef: 'HEAD', publish: true, checks: false },
      placement: { replicas: 1, drainSeconds: 14_400 },
    });
  });

  it('needs an executor only when it is placed', () => {
    expect(problems(description({ executor: null, placement: 'none' }))).toEqual([]);
    expect(problems(description({ executor: null }))).toEqual([
      'spec.executor is required unless placement is "none".',
    ]);
  });

  it.each([
    [{ displayName: null }, 'spec.displayName is required'],
    [{ colour: 'red' }, 'spec.colour is not a known field'],
    [{ identity: { kind: 'human', permissions: ['a'] } }, 'spec.identity.kind must be "agent" or "service"'],
    [{ work: { onlyAssigned: 'no' } }, 'spec.work.onlyAssigned must be true or false'],
    [{ placement: { replicas: 21 } }, 'spec.placement.replicas must be a whole number from 0 to 20'],
    [{ placement: { resources: { cpus: 0.5 } } }, 'spec.placement.resources.cpus must be a whole number'],
    [{ placement: 'anywhere' }, 'spec.placement must be "none" or a mapping'],
    [
      { executor: { kind: 'x', params: { auth: { apiKey: 'x' } } } },
      'spec.executor.params.auth.apiKey names a secret',
    ],
    [{ executor: { kind: 'x', params: { heat: 0.5 } } }, 'spec.executor.params.heat must be a whole number'],
    [{ executor: { kind: 'x', params: { text: 'x'.repeat(270_000) } } }, 'spec is larger than 256 KiB'],
    [{ executor: { kind: 'skills' } }, 'spec.skills is required'],
    [
      { executor: { kind: 'skills', params: { model: 'x' } }, skills: {} },
      'spec.executor.params.model is not a known',
    ],
    [
      { executor: { kind: 'skills', params: { env: { PATH: '/' } } }, skills: {} },
      'spec.executor.params.env sets "PATH"',
    ],
    [{ workingCopy: { repository, publsh: false } }, 'spec.workingCopy.publsh is not a known field'],
    [
      { workingCopy: { repository: '../service' } },
      'spec.workingCopy.repository must be a URL or an absolute path',
    ],
    [
      { workingCopy: { repository: 'https://abc@forge.example/a' } },
      'spec.workingCopy.repository must hold no credentials',
    ],
    [{ workingCopy: { repository, neighbours: { sdk: other } } }, 'neighbours require a superproject'],
    [{ workingCopy: { repository, directory: '../up' } }, 'spec.workingCopy.directory gives the folder'],
    [
      { workingCopy: { repositories: { a: { url: repository } } } },
      'spec.workingCopy.repositoryField is required',
    ],
    [catalog({}), 'spec.workingCopy.repositories must be a mapping of 1 to 50'],
    [
      catalog({ a: { url: repository, branch: 'x' } }),
      'spec.workingCopy.repositories.a.branch is not a known field',
    ],
    [catalog({ a: { url: repository } }, { superproject: 'b' }), 'superproject must be the key of one'],
    [catalog({ a: { url: repository }, b: { url: repository.slice(0, -4) } }), 'b.url shares its address'],
    [
      catalog({ a: { url: repository }, b: { url: other, aliases: ['A'] } }),
      'repositories.b shares its name',
    ],
    [catalog({ a: { url: repository }, b: { url: other, directory: 'a/b' } }), 'overlaps "a"'],
    [
      catalog({ a: { url: repository, directory: 'x' }, b: { url: other, directory: 'a' } }),
      "is another entry's key",
    ],
  ])('is refused by field, case %#', (spec, message) => {
    expect(problems(description(spec))).toEqual([expect.stringContaining(message)]);
  });

  it('gives problems and never throws, whatever a field holds', () => {
    const field = fc.constantFrom('identity', 'work', 'executor', 'workingCopy', 'skills', 'placement');
    const key = fc.constantFrom(
      'kind',
      'params',
      'repository',
      'repositories',
      'neighbours',
      'resources',
      'constructor',
    );
    const value = fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.jsonValue()));
    fc.assert(
      fc.property(field, value, (name, held) => {
        for (const line of problems(description({ [name]: held }))) expect(line).toMatch(/^(spec|The)/);
      }),
      { seed: 2027, numRuns: 300 },
    );
  });
});

describe('a description file', () => {
  const read = (content: string | Buffer) => {
    const file = join(scratch(), 'coder.yaml');
    writeFileSync(file, content);
    return readDescriptionFile(file, {});
  };
  const sample = description({ executor: { kind: 'echo', instructions: 'One.\nTwo.\n' } });

  it.each([
    ['YAML', stringify(sample)],
    ['YAML with a byte-order mark and CRLF', `\ufeff${stringify(sample).replaceAll('\n', '\r\n')}`],
    ['JSON with tabs', JSON.stringify(sample, null, '\t')],
  ])('is stored as written, from %s', async (_, content) => {
    expect((await read(content)).document).toEqual(sample);
  });

  it('fills in variables as text, and keeps escaped ones', async () => {
    const file = writeDescription(scratch(), { displayName: '${TEAM} $${TEAM} ${lower}' });
    const { document } = await readDescriptionFile(file, { TEAM: 'a\nstate: stopped $&' });
    expect(document.spec.displayName).toBe('a\nstate: stopped $& ${TEAM} ${lower}');
  });

  it('refuses a variable that is unset or holds a secret', async () => {
    const file = writeDescription(scratch(), { displayName: '${TEAM}', description: '${FORGE_TOKEN}' });
    await expect(readDescriptionFile(file, { FORGE_TOKEN: 'x' })).rejects.toMatchObject({
      problems: [
        expect.stringContaining(`${file}: spec.displayName uses \${TEAM}, which is not set`),
        expect.stringContaining(`${file}: spec.description uses \${FORGE_TOKEN}, which names a secret`),
      ],
    });
  });

  it('takes skills without the permission to serve them, as Taimen does, and says so', async () => {
    const { warnings } = await read(stringify(description({ skills: { local: ['acme:check'] } })));
    expect(warnings).toEqual([expect.stringContaining('spec.skills needs skills.execute')]);
  });

  it('warns that review is ignored', async () => {
    const { warnings } = await read(
      stringify(description({ workingCopy: { repository, review: { by: 'me' } } })),
    );
    expect(warnings).toEqual([expect.stringContaining('spec.workingCopy.review is ignored')]);
  });

  it.each([
    ['', 'must be a mapping'],
    ['key: [', 'is not valid YAML'],
    ['key: a\n---\nkey: b', 'holds several YAML documents'],
    ['spec: {state: running, state: stopped}', 'spec.state is given twice'],
    ['spec: &loop {spec: *loop}', 'is nested more than 32 deep'],
    [Buffer.from('\ufeffkey: a', 'utf16le'), 'cannot be read as UTF-8'],
  ])('names the file and the cause for %j', async (content, cause) => {
    await expect(read(content)).rejects.toThrow(new RegExp(`coder\\.yaml.*${cause}`));
  });
});
