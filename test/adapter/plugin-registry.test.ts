import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PluginRegistry } from '../../src/modules/adapter/plugin-registry.js';
import { SettingsError } from '../../src/modules/errors/errors.js';
import { testCore } from '../support/core.js';
import { writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

const load = (plugins?: string) =>
  PluginRegistry.load(testCore(scratch(), { CONTROL_PLANE_AGENT_PLUGINS: plugins }));
const withAdapter = (members: string) => `export default { apiVersion: 1, adapters: [{ ${members} }] }`;

test('an unknown adapter is answered with the choices', async () => {
  const registry = await load();
  expect(() => registry.adapter('claude')).toThrow(
    'acp, claude-code, codex, command, echo, opencode, skills',
  );
});

test.each([
  ['throw new Error("Broken on purpose")', 'Broken on purpose'],
  ['export const plugin = {}', 'default export must be an object'],
  ['export default { apiVersion: 2, adapters: [] }', 'apiVersion is 2, and this host has 1'],
  ['export default { apiVersion: 1 }', 'at least one entry'],
  ['export default { apiVersion: 1, adapters: [class Mine {}] }', 'no module that provides it'],
  [withAdapter('name: "codex", run() {}'), 'codex is already taken'],
  [withAdapter('name: "skills", run() {}'), 'skills is already taken'],
  [withAdapter('name: "My Agent", run() {}'), 'must be 1 to 63'],
  [withAdapter('name: "mine", run() {}, parameters: { a: null }'), 'parameter a of mine must have'],
  [
    withAdapter('name: "mine", run() {}, parameters: { a: { type: "integer", choices: [1] } }'),
    'choices only as a string',
  ],
  [
    withAdapter('name: "mine", run() {}, parameters: { a: { type: "integer", default: 0 } }'),
    'has a default that',
  ],
  [withAdapter('name: "mine", run() {}, credentials: [5]'), 'must be arrays of names'],
  ['export default { apiVersion: 1, skillProtocols: [{ name: "mine" }] }', 'no open function'],
  [withAdapter('name: "mine"'), 'no run function'],
  [withAdapter('name: "mine", run() {}, parameters: { a: { type: "float" } }'), 'parameter a of mine'],
  [
    withAdapter('name: "mine", run() {}, credentials: ["CONTROL_PLANE_API_KEY"]'),
    'may not pass CONTROL_PLANE_API_KEY',
  ],
  [withAdapter('name: "mine", run() {}, variables: ["*"]'), 'may not pass *'],
])('%s stops start-up', async (source, cause) => {
  const folder = scratch();
  writeFiles(folder, { 'plugin.mjs': source });
  const error = await load(join(folder, 'plugin.mjs')).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SettingsError);
  expect(error.message).toContain('plugin.mjs in CONTROL_PLANE_AGENT_PLUGINS');
  expect(error.message).toContain(cause);
});

test('a plugin that is not there is named', async () => {
  await expect(load('/nowhere/plugin.mjs')).rejects.toThrow('There is no file /nowhere/plugin.mjs');
  await expect(load('cpa-adapter-absent')).rejects.toThrow('No such package is installed');
});

test("a package's folder loads through its exports", async () => {
  const folder = scratch();
  writeFiles(folder, {
    'package.json': JSON.stringify({ name: 'mine', exports: { import: './lib/main.mjs' } }),
    'lib/main.mjs': withAdapter('name: "mine", run() {}'),
  });
  expect((await load(folder)).adapter('mine').name).toBe('mine');
});
