import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseRunnerFile } from '../../src/modules/config/runner-file.js';

const FILE = `version: 1
neighbours: [sdk]
setup: |
  npm ci
  npm run build
services:
  db:
    template: postgres-16
    env:
      DATABASE_URL: "postgres://{user}:{password}@{host}:{port}/{database}?x={{y}}"
checks:
  - name: unit
    run: npm test
    services: [db]
`;

it.each([
  ['as it is', FILE],
  ['with CR alone', FILE.replaceAll('\n', '\r')],
  ['with a byte-order mark and CRLF', `\ufeff${FILE.replaceAll('\n', '\r\n')}`],
])('reads a runner file %s', (_, text) => {
  const file = parseRunnerFile(text);
  expect(file).toMatchObject({
    neighbours: ['sdk'],
    setup: 'npm ci\nnpm run build\n',
    checks: [{ name: 'unit', run: 'npm test', services: ['db'] }],
  });
  expect(file.services.get('db')?.template).toBe('postgres-16');
});

it('takes an empty section for none', () => {
  expect(parseRunnerFile('version: 1\nchecks:\nservices:\n')).toMatchObject({
    checks: [],
    services: new Map(),
  });
});

it.each([
  ['checks: [{name: a, run: b, timeout: 5}]', '$.checks[0].timeout is not a known field'],
  ['checks: [{name: a, run: b}, {name: a, run: c}]', '$.checks[1].name repeats "a"'],
  ['checks: [{name: Unit, run: b}]', '$.checks[0].name must be'],
  ['checks: [{name: a, run: true}]', '$.checks[0].run must be a shell command'],
  ['checks: [{name: a, run: b, run: c}]', '$.checks[0].run is given twice'],
  ['checks: [{name: a, run: b, services: [db]}]', '$.checks[0].services names "db"'],
  ['checks: [&a {name: a, run: b}, {<<: *a, name: b}]', '$.checks[1].<< is not a known field'],
  ['neighbours: [a, a]', '$.neighbours[1] repeats "a"'],
  ['services: {db-: {template: x}}', '$.services must be'],
  ['services: {db: {}}', '$.services.db.template is required'],
  ['services: {db: {template: x, env: {A: "{nope}"}}}', '$.services.db.env must be'],
  ['services: {db: {template: x, env: {https_proxy: x}}}', '$.services.db.env.https_proxy is reserved'],
  ['services: {a: {template: x, env: {A: x}}, b: {template: x, env: {A: y}}}', '$.services.b.env.A repeats'],
  ['setup: "a\\0b"', '$.setup holds a NUL'],
  [`setup: ${'['.repeat(20_000)}`, '$ is not valid YAML'],
  [`setup: ${'x'.repeat(262_144)}`, '$ is larger than 256 KiB'],
])('refuses a mistake by its path, case %#', (text, message) => {
  expect(() => parseRunnerFile(`version: 1\n${text}`)).toThrow(
    expect.objectContaining({ code: 'runner_config_invalid', message: expect.stringContaining(message) }),
  );
});

it.each(['', 'version: 2'])('needs version 1, unlike %j', (text) => {
  expect(() => parseRunnerFile(text)).toThrow('$.version');
});

it('gives a file or runner_config_invalid, wherever the text is damaged', () => {
  fc.assert(
    fc.property(fc.nat(FILE.length), fc.nat(8), fc.string({ maxLength: 4 }), (at, cut, insert) => {
      let outcome;
      try {
        outcome = parseRunnerFile(FILE.slice(0, at) + insert + FILE.slice(at + cut)).version;
      } catch (error: any) {
        outcome = error.code;
      }
      expect([1, 'runner_config_invalid']).toContain(outcome);
    }),
    { seed: 2027, numRuns: 300 },
  );
});
