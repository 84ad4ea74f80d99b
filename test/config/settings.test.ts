import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { settingsFrom } from '../../src/modules/config/settings-sources.js';
import { DECLARATIONS } from '../../src/modules/config/declarations.js';
import { SettingsError } from '../../src/modules/errors/errors.js';
import { readSettings } from '../../src/modules/config/settings.js';
import { problemsOf } from '../support/problems.js';
import { scratch } from '../support/scratch.js';

const declarations = Object.values(DECLARATIONS).flatMap((topic) => Object.values(topic));
const seeded = { seed: 2027, numRuns: 300 };

describe('variables', () => {
  it('have safe defaults', () => {
    const { host, pool, runner, profile } = readSettings({});
    expect(host).toMatchObject({
      address: '127.0.0.1',
      port: 8787,
      dataDir: join(homedir(), '.control-plane-agent'),
    });
    expect(pool).toMatchObject({
      maxWorkspaces: 8,
      minFreeDisk: 2 ** 30,
      maxDisk: null,
      keepWorkspaces: false,
    });
    expect(runner.concurrency).toBe(1);
    expect(profile.adapter).toBeNull();
  });

  it('are each declared once', () => {
    expect(new Set(declarations.map(({ variable }) => variable)).size).toBe(declarations.length);
  });

  it.each([
    ['1', true],
    [' Yes ', true],
    ['ON\r', true],
    ['False', false],
    ['off', false],
    ['', false],
  ])('read the switch %j', (text, value) => {
    expect(readSettings({ CONTROL_PLANE_AGENT_SUBPROJECTS: text }).profile.subprojects).toBe(value);
  });

  it.each([
    ['500MB', 500 * 2 ** 20],
    ['1.5 gb', 1.5 * 2 ** 30],
    ['20Gi', 20 * 2 ** 30],
    ['4096', 4096],
  ])('read the size %s', (text, bytes) => {
    expect(readSettings({ CONTROL_PLANE_AGENT_MAX_DISK: text }).pool.maxDisk).toBe(bytes);
  });

  it('are all reported when bad, each with its fix', () => {
    const problems = problemsOf(() =>
      readSettings({
        CONTROL_PLANE_AGENT_CHECKS: 'maybe',
        CONTROL_PLANE_AGENT_PORT: '70000',
        CONTROL_PLANE_AGENT_MAX_DISK: '1,5GB',
      }),
    );
    expect(problems).toEqual([
      'CONTROL_PLANE_AGENT_PORT is "70000". It must be a whole number from 0 to 65535.',
      'CONTROL_PLANE_AGENT_MAX_DISK is "1,5GB". It must be a size such as 500MB or 20GB.',
      'CONTROL_PLANE_AGENT_CHECKS is "maybe". It must be 1/0, true/false, yes/no or on/off.',
    ]);
  });

  it('do not repeat a password in an error', () => {
    const problems = problemsOf(() =>
      readSettings({
        CONTROL_PLANE_SERVER: 'https://me:hunter2@host',
        CONTROL_PLANE_DATABASE_URL: 'password=hunter2',
      }),
    );
    expect(problems).toHaveLength(2);
    expect(problems.join()).not.toContain('hunter2');
  });

  it('give a value or an error that names the variable, whatever their text', () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.json(), fc.double().map(String), fc.webUrl());
    fc.assert(
      fc.property(fc.constantFrom(...declarations), text, ({ variable }, value) => {
        try {
          const { environment: _, ...topics } = readSettings({ [variable]: value });
          expect(Object.values(topics).flatMap(Object.values)).not.toContain(NaN);
        } catch (error) {
          expect(error).toBeInstanceOf(SettingsError);
          expect((error as SettingsError).problems).toEqual([expect.stringContaining(`${variable} is `)]);
        }
      }),
      seeded,
    );
  });
});

describe('a settings file', () => {
  const read = (content: string | Buffer, flags = {}) => {
    const file = join(scratch(), 'cpa.env');
    writeFileSync(file, content);
    return settingsFrom({ file, flags }, process.env);
  };

  it('reads the same with a byte-order mark, CRLF, quotes and comments', () => {
    const { runner, profile } = read(
      '\ufeffCONTROL_PLANE_AGENT_CONCURRENCY = 4 # cores\r\n\r\nexport CONTROL_PLANE_AGENT_BASE_REF="main"\r\n',
    );
    expect([runner.concurrency, profile.baseRef]).toEqual([4, 'main']);
  });

  it('gives way to a flag', () => {
    expect(read('CONTROL_PLANE_AGENT_POLL=9', { CONTROL_PLANE_AGENT_POLL: '2' }).runner.poll).toBe(2);
  });

  it('does not give way to a blank variable', () => {
    vi.stubEnv('CONTROL_PLANE_AGENT_POLL', '');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(read('CONTROL_PLANE_AGENT_POLL=9').runner.poll).toBe(9);
  });

  it('is refused where a line would be passed over or cut short', () => {
    const lines = [
      'CONTROL_PLANE_AGENT_CHECKS on',
      'DB_PASSWORD=hunter#2',
      'A="a#b"',
      'B=b # c#d',
      'C= # none',
    ];
    const problems = problemsOf(() => read(lines.join('\n')));
    expect(problems).toEqual([
      expect.stringContaining('line 1: CONTROL_PLANE_AGENT_CHECKS is given no value'),
      expect.stringContaining('line 2: The # in the value of DB_PASSWORD'),
    ]);
    expect(problems.join()).not.toContain('hunter');
  });

  it('is refused in UTF-16', () => {
    expect(() => read(Buffer.from('\ufeffA=1', 'utf16le'))).toThrow(/cpa\.env cannot be read as UTF-8/);
  });
});
