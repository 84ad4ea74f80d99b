import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { COMMITTER, sshKey } from '../integration/forge-rules/keys.js';
import { launch, type Variables } from '../pitfalls/support/daemon.js';
import type { Site } from '../pitfalls/support/site.js';
import type { FakeRepository } from '../support/forges/fake-repository.js';
import type { SeenRequest } from '../support/forges/front.js';
import { startGitLab } from '../support/forges/gitlab.js';
import { Activity, type Mode } from './phases.js';
import { mountSmallDisk } from './small-disk.js';
import { FILES } from './workload.js';

export type Trouble = 'none' | 'forge down' | 'forge deaf' | 'disk full';
export type Surroundings = Awaited<ReturnType<typeof surround>>;

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** A life of seconds never earns back what V8 spends on optimising. */
const UNOPTIMISED = ['sh', '-c', 'exec "$0" --no-opt "$@"'];

const WRITES = {
  'pull-request': /^POST .*\/merge_requests$/,
  comment: /^(POST|PUT) .*\/notes/,
  'forge-merge': /^PUT .*\/merge$/,
};

/** Gives the site a forge, a signing key, a receiver of notifications and a small disk, all of which can be watched. */
export async function surround(site: Site, mode: Mode) {
  const notes = site.scripts;
  const script = (name: string) => `sh ${here(name)} ${notes}`;
  const watched = (phase: string, command: string) =>
    `#!/bin/sh\nload() { . ${here('common.sh')}; }\nload ${notes}\nphase ${phase}\n${command}\n`;
  let trouble: Trouble = 'none';
  let activity: Activity | undefined;

  const forge = await startGitLab();
  onTestFinished(forge.stop);
  const runnerFile = {
    version: 1,
    setup: script('setup.sh'),
    setupInputs: ['deps.txt'],
    checks: [{ name: 'digest', run: script('check.sh') }],
  };
  const files = {
    ...Object.fromEntries([...FILES, 'work/README'].map((file) => [file, `${file}\n`])),
    '.agents/runner.yaml': JSON.stringify(runnerFile),
    '.gitignore': 'build/\n',
    'deps.txt': 'v0\n',
  };
  const repository: FakeRepository = await forge.createRepository({ files });
  const sdk = await forge.createRepository({ files: { 'version.txt': 'pinned\n' } });
  const superproject: any = await forge.createRepository();
  superproject.commit({}, { sdk: sdk.tip('main') });
  sdk.commit({ 'version.txt': 'newest\n' });
  // The forge has the merge, and has not yet said so.
  const hook = watched('merge-push', 'sleep 0.03').replace('\n', '\ntest "$1" = refs/heads/main || exit 0\n');
  writeFileSync(join(repository.bare, 'hooks', 'post-update'), hook, { mode: 0o755 });
  forge.front.fault = (request: SeenRequest) => {
    const call = `${request.method} ${request.path}`;
    const write = Object.entries(WRITES).find(([, pattern]) => pattern.test(call))?.[0];
    if (write) activity?.request(write, () => !request.status);
    if (trouble === 'forge down') return { status: 503 };
    return trouble === 'forge deaf' && (write || call.endsWith('/git-receive-pack')) ? 'lose' : undefined;
  };

  const notifications: { id: string; event: string; task: { id: string } | null }[] = [];
  const receiver = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (!body || trouble === 'forge down') return void response.writeHead(503).end();
    notifications.push(JSON.parse(body));
    activity?.request('notification', () => !response.writableEnded);
    await sleep(10);
    response.end();
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  onTestFinished(() => void receiver.close().closeAllConnections());

  const key = sshKey(join(site.folder, 'keys', 'signing'));
  const programs = join(site.folder, 'bin');
  const signer = execFileSync('sh', ['-c', 'command -v ssh-keygen'], { encoding: 'utf8' }).trim();
  mkdirSync(programs);
  writeFileSync(join(programs, 'ssh-keygen'), watched('signing', `${signer} "$@"`), { mode: 0o755 });

  const disk = await mountSmallDisk(site.dataDir, 192);
  const [enter, ...flags] = disk.enter;
  const skipper = execa(enter, [...flags, process.execPath, here('skip-pauses.mjs')], { ipc: true });
  onTestFinished(async () => {
    skipper.kill();
    await skipper.catch(() => {});
    disk.unmount();
  });

  Object.assign(site.env, {
    PATH: `${programs}:${site.env.PATH}`,
    FORGE_TOKEN: forge.token,
    CONTROL_PLANE_COMMAND: `exec ${script('agent.sh')}`,
    CONTROL_PLANE_AGENT_NEIGHBOURS: `sdk=${sdk.url}`,
    CONTROL_PLANE_AGENT_SUPERPROJECT: superproject.url,
    CONTROL_PLANE_AGENT_CONCURRENCY: '3',
    CONTROL_PLANE_AGENT_MIN_FREE_DISK: '4MB',
    CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.05',
    CONTROL_PLANE_AGENT_LEASE_SECONDS: '3600',
    CONTROL_PLANE_AGENT_POLL: '0.2',
    CONTROL_PLANE_AGENT_COMMITTER: COMMITTER,
    CONTROL_PLANE_AGENT_SIGNING_KEY: key.path,
    CONTROL_PLANE_NOTIFY_URL: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`,
    ...(mode === 'pull requests' && {
      CONTROL_PLANE_FORGE: 'gitlab',
      CONTROL_PLANE_FORGE_POLL: '1',
      CONTROL_PLANE_PULL_REQUESTS: 'on',
      CONTROL_PLANE_ISSUE_LABEL: 'agent',
    }),
  });

  return {
    ...{ mode, notes, forge, repository, notifications, key, disk },
    /** The commits that the daemon did not make. */
    peoplesCommits: new Set([repository.tip('main')!]),
    async startDaemon(env: Variables) {
      if (activity) {
        const done = skipper.getOneMessage();
        await skipper.sendMessage(join(site.dataDir, 'server', 'control-plane.db'));
        await done;
      }
      forge.front.requests.length = 0;
      site.daemon = launch(['up', '--repo', repository.url], { ...site.env, ...env }, [
        ...disk.enter,
        ...UNOPTIMISED,
      ]);
      return (activity = new Activity(site.daemon, join(notes, 'phases')));
    },
    cause(next: Trouble) {
      trouble = next;
      if (trouble === 'disk full') disk.fill();
      else disk.free();
    },
  };
}
