import { expect, it } from 'vitest';
import { parseRunnerFile } from '../../src/modules/config/runner-file.js';
import { whyNotAhead } from '../../src/modules/config/setup-ahead.js';
import { testCore } from '../support/core.js';
import { scratch } from '../support/scratch.js';

const why = (env: Record<string, string>, more = '') =>
  whyNotAhead(testCore(scratch(), env).settings, parseRunnerFile(`version: 1\nsetup: make\n${more}`));
const ON = { CONTROL_PLANE_AGENT_SETUP_AHEAD: 'on' };

it.each([
  [{ CONTROL_PLANE_AGENT_PASS_ENV: 'DATABASE_URL' }, 'PASS_ENV'],
  [{ VIRTUAL_ENV: '/opt/venv' }, 'VIRTUAL_ENV'],
  [{ CONTROL_PLANE_AGENT_SERVICES: 'host' }, 'services'],
])('runs setup ahead with %j only when told to', (env, cause) => {
  expect([why(env), why({ ...env, ...ON })]).toEqual([expect.stringContaining(cause), null]);
});

it('runs it ahead by default, and never without spares or for services that nobody provides', () => {
  expect(why({})).toBeNull();
  expect(why({ CONTROL_PLANE_AGENT_SETUP_AHEAD: 'off' })).toContain('SETUP_AHEAD');
  expect(why({ ...ON, CONTROL_PLANE_AGENT_SPARES: 'off' })).toContain('SPARES');
  expect(why(ON, 'services: { db: { template: postgres } }')).toContain('services');
});

it.each(['../sdk/lock', '/etc/hosts', 'a/../../b', '!docs', '{a,b}.json', '', './'])(
  'refuses the input %j',
  (input) => {
    expect(() => why({}, `setupInputs: [${JSON.stringify(input)}]`)).toThrow('$.setupInputs');
  },
);
