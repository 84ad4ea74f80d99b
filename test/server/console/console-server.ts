import { ConsoleModule } from '../../../src/modules/server/console/console.module.js';
import { type ServerOptions, startServer } from '../../support/server.js';

/** The built-in server with the console's calls, and a runner that is played through the protocol. */
export async function startConsole(forges: string[] = [], options: ServerOptions = {}) {
  const server = await startServer({ ...options, imports: [ConsoleModule.forRoot({ forges })] });
  const { operator } = server;
  const read = (path, query = {}) => operator.ext<any>('GET', `/console/${path}`, undefined, { query });
  const add = (title, fields = {}) => operator.tasks.create({ title, typeKey: 'coding-task', ...fields });

  async function start(task, client = server.runner, fields = {}) {
    const session = await client.sessions.open({ clientName: 'test-runner' });
    const claim = await client.claims.claim(task.id, { sessionId: session.id });
    return client.runs.start(task.id, { claimId: claim.id, fencingToken: claim.fencingToken, ...fields });
  }

  const postCommit = (run, metadata, client = server.runner) =>
    client.artifacts.create({
      type: 'commit',
      name: 'commit',
      task: run.taskId,
      runId: run.id,
      metadata: {
        branch: 'task/T',
        targetBranch: 'main',
        repository: 'repo:service',
        published: true,
        commit: 'a'.repeat(40),
        ...metadata,
      },
    });

  return { ...server, read, add, start, postCommit };
}
