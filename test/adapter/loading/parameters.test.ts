import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { readParameters } from '../../../src/modules/adapter/loading/parameters.js';
import claudePlugin from '../../../src/plugins/claude-code/index.js';
import commandPlugin from '../../../src/plugins/command/index.js';

const claude = claudePlugin.adapters![0] as any;
const command = commandPlugin.adapters![0] as any;

test('variables are read as people type them', () => {
  const params = readParameters(claude, null, {
    CONTROL_PLANE_CLAUDE_TIMEOUT: ' 90\r',
    CONTROL_PLANE_CLAUDE_RESUME: 'No',
    CONTROL_PLANE_CLAUDE_PERMISSION_MODE: 'ACCEPTEDITS',
    CONTROL_PLANE_CLAUDE_TOOLS_DENY: 'Bash(git push *), WebFetch,',
    CONTROL_PLANE_CLAUDE_BINARY: 'bin/claude',
  });
  expect(params).toMatchObject({
    timeoutSeconds: 90,
    resume: false,
    permissionMode: 'acceptEdits',
    'tools.deny': ['Bash(git push *)', 'WebFetch'],
    binary: resolve('bin/claude'),
  });
});

test("a description replaces the variables, apart from the host's own", () => {
  const environment = { CONTROL_PLANE_CLAUDE_MODEL: 'ignored', CONTROL_PLANE_CLAUDE_BINARY: '/opt/claude' };
  expect(readParameters(claude, { tools: { allow: ['Read'] } }, environment)).toMatchObject({
    model: undefined,
    binary: '/opt/claude',
    'tools.allow': ['Read'],
    timeoutSeconds: 3600,
  });
});

test('all problems of a description are named at once, and it cannot choose the binary', () => {
  const read = () =>
    readParameters(claude, { binary: '/bin/sh', timeoutSeconds: 0, tools: { deny: 'Bash' } }, {});
  expect(read).toThrow(/binary is unknown[^]*tools\.deny must be a list[^]*timeoutSeconds must be/);
});

test('a required parameter names its variable', () => {
  expect(() => readParameters(command, null, {})).toThrow('CONTROL_PLANE_COMMAND is not set');
});

test("a list's default keeps the commas in its entries", () => {
  const adapter = { ...command, parameters: { globs: { type: 'list', default: ['*.{ts,js}'] } } };
  expect(readParameters(adapter, null, {}).globs).toEqual(['*.{ts,js}']);
});

test('with a description there is no prompt file, so it cannot have a file of the host read out', () => {
  expect(() => readParameters(claude, { promptFile: '/run/secrets/agent-pat' }, {})).toThrow(
    'promptFile is unknown',
  );
  expect(
    readParameters(claude, {}, { CONTROL_PLANE_CLAUDE_PROMPT_FILE: '/rules' }).promptFile,
  ).toBeUndefined();
});
