import { describe, expect, it } from 'vitest';
import { executionInputs } from '../../src/modules/skills/execution-inputs.js';
import { shapeFault } from '../../src/modules/protocol/skill-data.js';
import { isPublicAddress } from '../../src/plugins/skills/remote/addresses.js';

describe('isPublicAddress', () => {
  it('refuses every range that is not public, and IPv6 forms that wrap one', () => {
    const addresses = `0.0.0.0 127.8.8.8 10.0.0.1 172.31.0.1 192.168.1.1 169.254.0.9 100.64.0.1 198.18.0.1 224.0.0.1
      255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1:: 2001::1`;
    expect(addresses.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  });

  it('accepts public ones', () => {
    const addresses = ['172.32.0.1', '::ffff:172.32.0.1', '2a00:1::1'];
    expect(addresses.filter(isPublicAddress)).toEqual(addresses);
  });
});

describe('executionInputs', () => {
  const task = { title: 'T', customFields: { list: [{ a: 0 }], none: null } };
  const read = (inputs?: string | Record<string, string>) =>
    executionInputs(task, { skill: 's', version: '1', inputs });

  it('reads the custom fields by default, and leaves out what is missing', () => {
    expect([read(), read('$.customFields.list[0]'), read('$.missing')]).toEqual([
      task.customFields,
      { a: 0 },
      {},
    ]);
    const missing = {
      b: '$.title.length',
      c: '$.constructor',
      d: '$.customFields.list.length',
      e: '$.title[0]',
    };
    expect(read({ a: '$.customFields.list[0].a', none: '$.customFields.none', ...missing })).toEqual({
      a: 0,
      none: null,
    });
  });

  it.each(['$.title', 'title', '$..a', '$.a[*]'])('refuses %s as the path of all inputs', (path) => {
    expect(() => read(path)).toThrow(path);
  });
});

it('holds data to 20 levels and 5,000 values', () => {
  const nested = (levels: number): object => (levels === 1 ? {} : { a: nested(levels - 1) });
  const wide = (values: number) => ({ a: Array(values - 2).fill(0) });
  expect([nested(20), wide(5000)].map(shapeFault)).toEqual([null, null]);
  expect([nested(21), wide(5001)].map(shapeFault)).toEqual([
    'is nested deeper than 20 levels',
    'has more than 5000 values',
  ]);
});
