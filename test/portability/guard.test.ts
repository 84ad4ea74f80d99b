import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { PortabilityGuard, UnsafePayloadError } from '../../src/modules/portability/guard.js';
import { githubToken } from '../support/fake-secrets.js';
import { document, HELD, RUNS, testRedactor } from './samples.js';

const { redactor, secrets } = testRedactor();
const guard = new PortabilityGuard(redactor, secrets);

describe('the guard', () => {
  it('passes the evidence of a run', () => {
    const evidence = {
      uri: `git:${'a1'.repeat(20)}`,
      metadata: {
        branch: 'task/TASK-000042',
        repository: 'git@forge:/var/git/service.git',
        published: true,
        inputTokens: 7,
      },
      externalReference: 'claude-code:session/0b0f6f0e-6a3c-4f0b-9d53-0c8e1f2a7b64#call/3',
    };
    expect(guard.portable(evidence)).toEqual(evidence);
  });

  it('takes paths and secrets out of values and keys, at any depth', () => {
    const token = githubToken();
    const { data, more } = guard.portable({
      data: { folder: '/srv/other/place', api_key: 'abc', list: ['fine', HELD] },
      more: { [token]: 1 },
    });
    expect(data.folder).not.toContain('/srv/other');
    expect(data.api_key).not.toContain('abc');
    expect(data.list).toEqual(['fine', expect.not.stringContaining(HELD)]);
    expect(Object.keys(more)).toEqual([expect.not.stringContaining(token)]);
  });

  it('accepts all that it has made portable, within the limits', () => {
    fc.assert(
      fc.property(document, fc.integer({ min: 1, max: 500 }), ({ text }, limit) => {
        const body = guard.portable({ reason: text, output: { text } }, { reason: limit });
        expect(redactor.value(body)).toEqual(body);
        expect(body.reason.length).toBeLessThanOrEqual(limit);
        guard.assertNoKnownSecret(JSON.stringify(body));
      }),
      RUNS,
    );
  });

  it('stops data that holds a credential of the process, and no other data', () => {
    expect(() => guard.assertNoKnownSecret(JSON.stringify({ output: HELD }))).toThrow(UnsafePayloadError);
    expect(() => guard.assertNoKnownSecret(Buffer.from(`\0${HELD}\0`))).toThrow(UnsafePayloadError);
    expect(() => guard.assertNoKnownSecret('{"password":"theirs","path":"/home/them"}')).not.toThrow();
  });

  it('cuts off data that is nested without end', () => {
    let nested: object = { password: 'deep' };
    for (let depth = 0; depth < 50_000; depth++) nested = { nested };
    expect(JSON.stringify(guard.portable(nested))).toContain('<nested too deeply>');
  });
});
