import { join } from 'node:path';
import { expect, it } from 'vitest';
import { TaskNumbersModule } from '../../../src/modules/server/tasks/task-numbers.module.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { startServer } from '../../support/server.js';

async function nextId(folder: string, ...sources) {
  const imports = [TaskNumbersModule.forRoot(sources.map((source) => ({ source }) as any))];
  const server = await startServer({ folder, imports });
  const { publicId } = await server.operator.tasks.create({ title: 'New' });
  await server.close();
  return publicId;
}

it("numbers a task after the forge's task branches, and never goes back", async () => {
  const folder = scratch();
  const forge = createForge(folder);
  for (const id of ['TASK-000007', 'TASK-000041', 'TASK-900000-b', 'OTHER-900000'])
    forge.git('branch', `task/${id}`, 'main');
  const absent = { kind: 'forge', url: join(folder, 'absent.git') };
  expect(await nextId(folder, absent)).toBe('TASK-000001');
  expect(await nextId(folder, absent, { kind: 'forge', url: forge.path })).toBe('TASK-000042');
  expect(await nextId(folder, { kind: 'forge', url: forge.path })).toBe('TASK-000043');
  expect(await nextId(scratch(), { kind: 'mirror', path: forge.path, remote: null })).toBe('TASK-000042');
});
