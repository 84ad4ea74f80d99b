import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { Ajv } from 'ajv';
import { describe, expect, it, vi } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { startServer } from '../../support/server.js';
import { callerOf, startHarness } from '../suite/harness.js';

const start = (folder = scratch(), env = {}) => startHarness(async () => env, { folder });
const fileOf = (folder: string, name: string) => join(folder, 'data', 'server', name);
const accepts = async (url: string, key: string) =>
  (await callerOf(url, key).send('GET', '/tasks')).status === 200;

describe('the data folder', () => {
  it('gets private keys on the first start, and keeps them and the tasks', async () => {
    const folder = scratch();
    const [first, twin] = await Promise.all([start(folder), start(folder)]);
    expect(twin.server.keys).toEqual(first.server.keys);
    const task = await first.task();
    for (const name of [
      'operator.key',
      'runner.key',
      'exec.key',
      'control-plane.db',
      'control-plane.db-wal',
    ]) {
      expect(statSync(fileOf(folder, name)).mode & 0o777).toBe(0o600);
    }
    expect(readFileSync(fileOf(folder, 'control-plane.db-wal'), 'latin1')).not.toContain(
      first.server.keys.operator,
    );
    await Promise.all([first.server.close(), twin.server.close()]);
    const again = await start(folder);
    expect([again.server.keys, await again.read(task)]).toEqual([first.server.keys, task]);
  });

  it("has a person's write on the disk before the answer, and makes no runner wait for that", async () => {
    const { database, operator, runner } = await startServer();
    const flush = vi.spyOn(database.engine, 'flush');
    const task = await operator.tasks.create({ title: 'Greet' });
    expect(flush).toHaveResolvedTimes(1);
    await runner.tasks.comment(task.id, { body: 'Hello' });
    expect(flush).toHaveBeenCalledTimes(1);
  });

  it('replaces a key whose file is deleted', async () => {
    const folder = scratch();
    const { server: before } = await start(folder);
    await before.close();
    rmSync(fileOf(folder, 'operator.key'));
    const { url, keys } = (await start(folder)).server;
    expect([await accepts(url, before.keys.operator), await accepts(url, keys.operator)]).toEqual([
      false,
      true,
    ]);
  });

  it('takes a supplied key as editors save it, and refuses a short one', async () => {
    const folder = scratch();
    const env = { CONTROL_PLANE_OPERATOR_KEY_FILE: join(folder, 'key') };
    const key = 'supplied-key-0123456789-abcdef';
    writeFileSync(env.CONTROL_PLANE_OPERATOR_KEY_FILE, `\ufeff${key} \r\n`);
    expect(await accepts((await start(folder, env)).server.url, key)).toBe(true);
    writeFileSync(env.CONTROL_PLANE_OPERATOR_KEY_FILE, 'short');
    await expect(start(folder, env)).rejects.toThrow('CONTROL_PLANE_OPERATOR_KEY_FILE does not hold a key');
  });

  it('is left alone when its database is from a later version, or is not one', async () => {
    const folder = scratch();
    const { server } = await start(folder);
    await server.database.engine.sql
      .updateTable('counters')
      .set({ value: 99 })
      .where('name', '=', 'schema')
      .execute();
    await expect(start(folder)).rejects.toThrow(/format 99.*Upgrade/);

    const other = scratch();
    await execa('mkdir', ['-p', fileOf(other, '')]);
    writeFileSync(fileOf(other, 'control-plane.db'), 'not a database '.repeat(100));
    await expect(start(other)).rejects.toThrow(/CONTROL_PLANE_DATA_DIR.*not a database/);
  });

  it('can be backed up while the server runs', async () => {
    const [folder, restored] = [scratch(), scratch()];
    const task = await (await start(folder)).task();
    await execa('mkdir', ['-p', fileOf(restored, '')]);
    const backup = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).backup(sqlite3.connect(sys.argv[2]))';
    await execa('python3', [
      '-c',
      backup,
      fileOf(folder, 'control-plane.db'),
      fileOf(restored, 'control-plane.db'),
    ]);
    expect(await (await start(restored)).read(task)).toEqual(task);
  });
});

describe('the listener', () => {
  it('describes each call in its OpenAPI document', async () => {
    const { url } = await startServer();
    const { paths, components } = (await (await fetch(`${url}/openapi.json`)).json()) as any;
    const { $ref } = paths['/api/v1/tasks/{ref}:claim'].post.requestBody.content['application/json'].schema;
    expect(components.schemas[$ref.split('/').at(-1)]).toMatchObject({
      additionalProperties: false,
      required: ['sessionId'],
      properties: { intent: { type: 'string', maxLength: 500 } },
    });
    expect(paths['/api/ext/agents:apply'].post.requestBody.content).toEqual({
      'application/json': { schema: { type: 'object' } },
    });
    expect(paths['/api/v1/tasks/{ref}'].patch.parameters).toContainEqual(
      expect.objectContaining({ name: 'If-Match', required: true }),
    );
    expect(components.schemas.NewSkill.required).toEqual(['name', 'version', 'contract']);
    expect(components.schemas.NewSkill.properties.contract.required).toContain('implementation');
    expect(components.schemas.NewSession.required).toEqual(['clientName']);
    expect(paths['/api/v1/work/available'].get.parameters).toContainEqual(
      expect.objectContaining({ name: 'assignedToMe', in: 'query' }),
    );
  });

  it('answers as its OpenAPI document says', async () => {
    const { url, operator } = await startServer();
    const { paths, components } = (await (await fetch(`${url}/openapi.json`)).json()) as any;
    const check = (path: string) =>
      new Ajv({ strict: false }).compile({
        components,
        ...paths[path].get.responses[200].content['application/json'].schema,
      });
    const task = await operator.tasks.create({ title: 'Describe me' });
    expect(check('/api/v1/tasks/{ref}')(task)).toBe(true);
    expect(check('/api/v1/tasks/{ref}')({ ...task, title: 1 })).toBe(false);
    expect(check('/api/v1/work/available')(await operator.tasks.available({}))).toBe(true);
    expect(check('/api/ext/task-types')(await operator.ext('GET', '/task-types'))).toBe(true);
    const named = JSON.stringify({ paths, components }).match(/(?<=#\/components\/schemas\/)[^"]+/g);
    expect(named!.filter((name) => !/^\w+$/.test(name) || !components.schemas[name])).toEqual([]);
  });

  it('refuses an upload that is too large before it reads it', async () => {
    const { url, keys } = await startServer();
    const headers = {
      authorization: `Bearer ${keys.runner}`,
      'content-type': 'text/plain',
      'content-length': 101 << 20,
    };
    const upload = request(`${url}/api/v1/artifact-contents`, { method: 'PUT', headers });
    const status = new Promise((resolve) => upload.on('response', ({ statusCode }) => resolve(statusCode)));
    upload.on('error', () => undefined).flushHeaders();
    expect(await status).toBe(413);
    upload.destroy();
  });
});
