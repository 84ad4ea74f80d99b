import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { cpa } from '../../support/cpa.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { pluginWith, SECRET } from '../../adapter/support.js';

/** Tells the test how to reach its MCP server, and waits until the test has played the agent. */
const WAITING = `mcp: true, async run({ mcp, directory, task, exec }) {
  const script = 'printf %s "$1" > "$0.part"; mv "$0.part" "$0"; while [ -e "$0" ]; do sleep 0.05; done';
  await exec({ command: 'sh', args: ['-c', script, task.description, JSON.stringify({ mcp, directory })] }) }`;

test('an agent reads its own run, adds evidence and blocks, and can do no more', async () => {
  const folder = scratch();
  const forge = createForge(folder);
  const other = JSON.parse(
    (await cpa(folder, ['exec', 'Another task', '--adapter', 'echo', '--json'])).stdout,
  );
  const note = join(folder, 'turn.json');
  const running = cpa(
    folder,
    ['exec', 'Look around', '--id', 'T-1', '--description', note, '--repo', forge.path, '--json'],
    {
      CONTROL_PLANE_AGENT_PLUGINS: pluginWith(WAITING),
      CONTROL_PLANE_AGENT_ADAPTER: 'mine',
      FORGE_TOKEN: SECRET,
    },
  );
  onTestFinished(() => void running.kill());
  await expect.poll(() => existsSync(note)).toBe(true);
  const { mcp, directory } = JSON.parse(readFileSync(note, 'utf8'));
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport(mcp));
  const call = async (name: string, input = {}) => {
    const { isError, content } = (await client.callTool({ name: `cp_${name}`, arguments: input })) as any;
    return isError
      ? { refused: content[0].text }
      : content[0].text.startsWith('{')
        ? JSON.parse(content[0].text)
        : {};
  };

  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join()).not.toMatch(
    /claim|complete|_approve|reject|succeed|fail|update/,
  );
  // The default key may neither read approvals nor ask for one.
  expect(tools.map(({ name }) => name).join()).not.toContain('approval');
  for (const { name, annotations, inputSchema } of tools) {
    if (annotations?.readOnlyHint && !inputSchema.required?.length)
      expect(await call(name.slice(3)), name).not.toHaveProperty('refused');
  }
  expect(await call('get_task', { task: other.task.id })).toMatchObject({ publicId: 'T-1' });
  expect((await call('get_artifact_content', { artifactId: other.artifacts[0].id })).refused).toContain(
    'another task',
  );

  writeFiles(directory, { 'notes.txt': `Uses ${SECRET}.` });
  const { id } = await call('create_artifact', { type: 'note', name: 'Notes', file: 'notes.txt' });
  expect(await call('get_artifact_content', { artifactId: id })).toEqual({ text: 'Uses <redacted>.' });
  writeFiles(folder, { 'outside.txt': 'private' });
  symlinkSync(join(folder, 'outside.txt'), join(directory, 'link'));
  expect((await call('create_artifact', { type: 'note', name: 'Link', file: 'link' })).refused).toContain(
    'outside the working copy',
  );
  writeFiles(directory, { link: null, 'notes.txt': null });

  expect((await call('create_artifact', { type: 'commit', name: 'Mine' })).refused).toContain('reserved');
  expect((await call('checkpoint', { kind: 'execution.workspace' })).refused).toContain('reserved');
  expect(await call('record_action', { action: 'looked' })).toHaveProperty('id');
  await call('comment', { body: 'A question.' });
  expect((await call('list_comments')).items).toMatchObject([{ body: 'A question.' }]);
  await call('blocked', { reason: 'Which database?' });
  await client.close();
  writeFiles(folder, { 'turn.json': null });

  const { run, checkpoints } = JSON.parse((await running).stdout);
  expect(run).toMatchObject({ failureReason: 'executor_blocked', output: { reason: 'Which database?' } });
  expect(checkpoints.filter(({ kind }: any) => kind === 'blocked')).toHaveLength(1);
});
