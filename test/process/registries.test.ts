import { expect, it } from 'vitest';
import { allowedEnvironment, withheldRegistries } from '../../src/modules/process/environment.js';

it.each([
  ['npm_config_registry', 'https://packages.example/npm/@team/'],
  [
    'PIP_EXTRA_INDEX_URL',
    'https://packages.example:8443/repository/Team-PyPI2/simple https://other.example/simple',
  ],
  ['GOPROXY', 'https://packages.example/go,direct'],
  ['GOPRIVATE', '*.corp.example,git.example/team'],
  ['CARGO_REGISTRIES_CORP_INDEX', 'sparse+https://packages.example/cargo/'],
])('passes on %s=%s', (name, value) => {
  expect(allowedEnvironment({ [name]: value }, [])[name]).toBe(value);
  expect(withheldRegistries({ [name]: value }, [])).toEqual([]);
});

it.each([
  ['PIP_INDEX_URL', 'https://bot:word@packages.example/simple'],
  ['UV_INDEX', 'corp=https://word@packages.example/simple'],
  ['GOPROXY', 'https://one.example,bot:word@two.example'],
  ['NPM_CONFIG_REGISTRY', 'https://packages.example/?key=word'],
  ['YARN_REGISTRY', 'https://packages.example/aB3dE5gH7jK9mN1p/team/'],
])('passes on %s=%s only when asked', (name, value) => {
  expect(allowedEnvironment({ [name]: value }, [])).not.toHaveProperty(name);
  expect(withheldRegistries({ [name]: value }, [])).toEqual([expect.stringContaining(name)]);
  expect(allowedEnvironment({ [name]: value }, [name])[name]).toBe(value);
  expect(withheldRegistries({ [name]: value }, [name])).toEqual([]);
});
