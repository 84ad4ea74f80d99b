import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import type { Row } from './taimen/records.js';
import { OPERATOR_KEY, PLATFORM_TOKEN, Taimen } from './taimen/server.js';

/** An agent that writes a line, and then waits until the test lets it go. */
export const WAITS = 'echo "$ATTEMPT" >> work.txt; touch started; until [ -e go ]; do sleep 0.05; done';

/** A scripted Taimen, a forge, and the built command. Any breach of the protocol fails the test. */
export async function deployment({ terse = false, files = {} } = {}) {
  const folder = scratch();
  const forge = createForge(folder, 'service', { '.gitignore': 'go\nstarted\n', ...files });
  const taimen = await new Taimen(terse).start();
  const { db } = taimen;
  onTestFinished(() => {
    taimen.stop();
    expect(taimen.violations).toEqual([]);
    expect(JSON.stringify(taimen.calls)).not.toContain(folder);
  });

  const host = {
    CONTROL_PLANE_SERVER: taimen.url,
    CONTROL_PLANE_IAM_URL: `${taimen.url}/iam`,
    CONTROL_PLANE_IAM_TENANT: 'acme',
    IAM_PLATFORM_ACCESS_TOKEN: PLATFORM_TOKEN,
    IAM_CREDENTIAL_MODE: 'environment',
    CONTROL_PLANE_AGENT_PLUGINS: fileURLToPath(new URL('scripted-agent.mjs', import.meta.url)),
    CONTROL_PLANE_AGENT_WORKTREE_ROOT: join(folder, 'pool'),
    CONTROL_PLANE_AGENT_POLL: '0.1',
    CONTROL_PLANE_AGENT_CONTROL_POLL_SECONDS: '0.1',
    CONTROL_PLANE_AGENT_MIN_FREE_DISK: '1MB',
  };
  const asOperator = (...args: string[]) =>
    cpa(folder, args, { CONTROL_PLANE_SERVER: taimen.url, CONTROL_PLANE_API_KEY: OPERATOR_KEY });
  const inCopy = (task: Row, name: string) => join(folder, 'pool', task.publicId, 'service', name);
  const runsOf = (task: Row) => db.where('run', { taskId: task.id });

  return {
    ...{ folder, forge, taimen, db, runsOf },
    /** The variables of a runner that has no description. */
    envMode: { CONTROL_PLANE_AGENT_ADAPTER: 'scripted', CONTROL_PLANE_AGENT_REPO: `file://${forge.path}` },
    describeAgent: (spec: Row = {}, fields: Row = {}) =>
      db.describeAgent(
        {
          displayName: 'Coder',
          identity: { kind: 'agent', permissions: ['tasks.read'] },
          executor: { kind: 'scripted' },
          workingCopy: { repository: `file://${forge.path}` },
          ...spec,
        },
        fields,
      ),
    assign: (fields: Row = {}) =>
      db.addTask({ title: 'Add a line', assigneeId: db.principals.runner, ...fields }),
    async start(variables = {}) {
      const runner = await startDaemon(folder, ['run'], { ...host, ...variables });
      onTestFailed(() => console.error(runner.log()));
      return runner;
    },
    /** For a runner that is to exit by itself. */
    run: (variables = {}, args: string[] = []) => cpa(folder, args, { ...host, ...variables }),
    asOperator,
    async operator(...args: string[]) {
      const { exitCode, stdout, stderr } = await asOperator('task', ...args);
      expect(exitCode, stderr).toBe(0);
      return stdout;
    },
    started: (task: Row) => expect.poll(() => existsSync(inCopy(task, 'started'))).toBe(true),
    letGo: (task: Row) => writeFileSync(inCopy(task, 'go'), ''),
    /** Waits until the task has had this many runs, and nobody holds it. */
    async settled(task: Row, count = 1) {
      await expect
        .poll(() => runsOf(task).filter(({ status }) => status !== 'running').length)
        .toBeGreaterThanOrEqual(count);
      await expect.poll(() => db.find('claim', runsOf(task)[count - 1].claimId).status).not.toBe('active');
      return runsOf(task)[count - 1];
    },
    published: (task: Row, file = 'work.txt') => forge.git('show', `task/${task.publicId}:${file}`),
  };
}
