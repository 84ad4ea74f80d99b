import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished } from 'vitest';
import { cpa } from '../../support/cpa.js';
import { cleanEnvironment } from '../../support/core.js';
import { createForge, git } from '../../support/repositories.js';
import { makeFolder, removeFolder } from '../../support/scratch.js';
import { type Api, type Daemon, launch, operatorApi, type Variables } from './daemon.js';
import { type HttpForge, serveForge } from './http-forge.js';
import { killProcessesOf } from './processes.js';
import { Task } from './task.js';

const FILES = {
  'README.md': 'Hello\n',
  'src/app.txt': 'one\ntwo\nthree\n',
  'src/lib.txt': 'library\n',
  '.gitignore': 'build/\n*.log\n',
};

/** A machine with a forge, a data folder and a daemon whose agent runs one shell script for each task. */
export class Site {
  readonly folder = makeFolder();
  readonly dataDir = join(this.folder, 'data');
  readonly pool = join(this.dataDir, 'worktrees');
  readonly scripts = join(this.folder, 'scripts');
  readonly forge = createForge(this.folder, 'service', FILES);
  /** What `--repo` names. Null leaves it to the variables. */
  repo: string | null = this.forge.path;
  mirror = join(this.pool, '.mirrors', 'service.git');
  env: Variables = cleanEnvironment(this.folder, {
    CONTROL_PLANE_AGENT_ADAPTER: 'command',
    CONTROL_PLANE_COMMAND: `exec sh -e "${this.scripts}/$CONTROL_PLANE_TASK_PUBLIC_ID.sh"`,
    CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '3600',
    CONTROL_PLANE_LOG_LEVEL: 'debug',
  });
  daemon!: Daemon;
  api!: Api;
  http!: HttpForge;
  private tasks = 0;

  constructor() {
    mkdirSync(this.scripts);
  }

  task(id = `T-${++this.tasks}`, fields: object = {}) {
    return new Task(this, id, fields);
  }

  /** Puts the forge behind HTTP, where it can fail. */
  async overHttp(credentials?: string) {
    this.http = await serveForge(join(this.folder, 'forge'), credentials);
    this.repo = this.http.url('service');
  }

  /** Uses a mirror that the operator made with `git clone <flag>`. */
  useOwnMirror(flag: '--bare' | '--mirror') {
    this.mirror = join(this.folder, 'mirrors', 'service.git');
    git(this.folder, 'clone', '-q', flag, this.forge.path, this.mirror);
    Object.assign(this.env, {
      CONTROL_PLANE_AGENT_REPO: this.mirror,
      CONTROL_PLANE_AGENT_PUSH_REMOTE: 'origin',
    });
    this.repo = null;
  }

  async up(env: Variables = {}, through: string[] = []) {
    this.daemon = launch(['up', ...this.repoFlag()], { ...this.env, ...env }, through);
    this.api = operatorApi(await this.daemon.listening, this.dataDir);
  }

  cpa(args: string[], env: Variables = {}) {
    return cpa(this.folder, args, { ...this.env, ...env });
  }

  repoFlag() {
    return this.repo === null ? [] : ['--repo', this.repo];
  }

  /** The mirror's refs from which some version of a file with `text` in it can be reached. */
  refsHolding(text: string, mirror = this.mirror) {
    const commits = git(mirror, 'log', '--all', '-m', '--format=%H', '-s', `-S${text}`)
      .split('\n')
      .filter(Boolean);
    if (commits.length === 0) return [];
    const holding = git(
      mirror,
      'for-each-ref',
      '--format=%(refname)',
      ...commits.map((commit) => `--contains=${commit}`),
    );
    return holding.split('\n');
  }

  /** Whether any object on the forge holds `text`, reachable or not. */
  forgeHolds(text: string) {
    return this.forge.git('cat-file', '--batch-all-objects', '--batch').includes(text);
  }

  /** Gives the forge a pre-receive hook, until the returned function is called or the test ends. */
  forgeHook(body: string) {
    const hook = join(this.forge.path, 'hooks', 'pre-receive');
    const remove = () => rmSync(hook, { force: true });
    writeFileSync(hook, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    onTestFinished(remove);
    return remove;
  }

  async close() {
    await this.daemon?.stop('SIGKILL');
    killProcessesOf(this.folder);
    this.http?.close();
    await removeFolder(this.folder);
  }
}

/** A site for the current test, with no daemon yet. */
export function ownSite() {
  const site = new Site();
  onTestFailed(() => void (site.daemon && console.error(site.daemon.log().slice(-4000))));
  onTestFinished(() => site.close());
  return site;
}

/** One running daemon for all tests of a file, so that each task also gets what the one before left behind. */
export function sharedSite(prepare: (site: Site) => unknown = () => {}) {
  const site = new Site();
  beforeAll(async () => {
    await prepare(site);
    await site.up();
  });
  afterAll(async () => {
    const alive = await fetch(`${await site.daemon.listening}/health/live`).then(
      ({ ok }) => ok,
      () => false,
    );
    await site.close();
    expect(alive, 'The daemon outlives every task').toBe(true);
  });
  return site;
}
