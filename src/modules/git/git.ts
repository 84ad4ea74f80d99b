import { once } from 'node:events';
import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { SimpleGit } from 'simple-git';
import { Settings } from '../config/settings.js';
import { Secrets } from '../portability/secrets.js';
import { type GitConfig, gitEnvironment } from './git-environment.js';
import { GitError } from './git-error.js';
import { GitProcess, type ProcessOptions } from './git-process.js';
import { sharingCommand } from './shared-ssh.js';
import { WarmShells } from './warm-shells.js';

export interface GitOptions extends ProcessOptions {
  readonly gitDir?: string;
  /** Also the default working folder. */
  readonly workTree?: string;
  readonly indexFile?: string;
  /** Further object folders to read from. */
  readonly alternates?: readonly string[];
  readonly config?: GitConfig;
  readonly env?: Readonly<Record<string, string>>;
}

export interface SimpleOptions extends Pick<GitOptions, 'workTree' | 'signal'> {
  /** An exit status that is no error when it comes with output, as that of a merge with conflicts. */
  readonly answeringWith?: number;
}

export interface GitResult {
  readonly exitCode: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** The one place that runs git: no hooks, no prompts, a fixed identity and locale. */
@Injectable()
export class Git implements OnApplicationShutdown {
  private readonly shells = new WarmShells();
  private ignoreFile: Promise<string> | undefined;
  private sharesSsh = false;

  constructor(
    private readonly settings: Settings,
    private readonly secrets: Secrets,
  ) {}

  /** The output as text, without its last line end. Throws a `GitError` unless git exits with 0. */
  async run(args: readonly string[], options: GitOptions = {}): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  async bytes(args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
    const { exitCode, stdout, stderr } = await this.attempt(args, options);
    if (exitCode !== 0) throw GitError.from(args[0] ?? '', exitCode, stderr);
    return stdout;
  }

  /** For commands that answer yes with 0 and no with 1, such as `merge-base --is-ancestor`. */
  async test(args: readonly string[], options: GitOptions = {}): Promise<boolean> {
    const { exitCode, stderr } = await this.attempt(args, options);
    if (exitCode > 1) throw GitError.from(args[0] ?? '', exitCode, stderr);
    return exitCode === 0;
  }

  /** Leaves the exit status to the caller. */
  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const child = this.start(args, options);
    const chunks: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
    const [{ exitCode, stderr }] = await Promise.all([child.ended, once(child.stdout, 'end')]);
    return { exitCode, stdout: Buffer.concat(chunks), stderr: this.mask(stderr) };
  }

  /** The output as it comes. Leaving the loop early ends git; a failure is thrown after the last chunk. */
  async *stream(args: readonly string[], options: GitOptions = {}): AsyncGenerator<Buffer, void> {
    const child = this.start(args, options);
    try {
      yield* child.stdout as AsyncIterable<Buffer>;
      const { exitCode, stderr } = await child.ended;
      if (exitCode !== 0) throw GitError.from(args[0] ?? '', exitCode, this.mask(stderr));
    } finally {
      child.end(new Error('The reader has left.'));
    }
  }

  /** simple-git on a local repository, with the same environment. Any exit status but 0 is an error. */
  async simple(gitDir: string, { workTree, signal, answeringWith }: SimpleOptions = {}): Promise<SimpleGit> {
    const { simpleGit } = await import('simple-git');
    const env = this.environment({ gitDir, workTree });
    return simpleGit({
      baseDir: workTree ?? gitDir,
      abort: signal,
      allowEnvironment: Object.keys(env),
      allowConfig: Object.entries(env).flatMap(([name, key]) =>
        name.startsWith('GIT_CONFIG_KEY_') ? key : [],
      ),
      errors: (error, { exitCode, stdOut, stdErr }) =>
        exitCode === answeringWith && stdOut.length > 0
          ? undefined
          : exitCode === 0
            ? error
            : Buffer.from(this.mask(Buffer.concat(stdErr).toString()) || `status ${exitCode}`),
    }).env(env);
  }

  /** The operator's global ignore file, which need not exist. Their settings are asked once. */
  globalIgnoreFile(): Promise<string> {
    const standard = join(this.settings.connection.configHome, 'git/ignore');
    // The last value is the daemon's own override.
    return (this.ignoreFile ??= this.run(['config', '--path', '--get-all', 'core.excludesFile'], {
      network: true,
      tethered: false,
    }).then(
      (values) => values.split('\n').at(-2) ?? standard,
      (error: unknown) => {
        this.ignoreFile = undefined;
        throw error;
      },
    ));
  }

  /** Whoever can reach a shared connection's socket can push, so this is for a sandbox that hides sockets. */
  shareSshConnections(): void {
    this.sharesSsh = true;
  }

  /** The variables with which commands from the repository at `gitDir` share one SSH connection to `url`. */
  async sshVariables(gitDir: string, url: string): Promise<Record<string, string>> {
    const { environment, host } = this.settings;
    if (!this.sharesSsh || environment.GIT_SSH) return {};
    const asking = ['config', '--default', 'ssh', 'core.sshCommand'];
    const own =
      environment.GIT_SSH_COMMAND || (await this.run(asking, { gitDir, network: true, tethered: false }));
    const command = sharingCommand(own, join(host.dataDir, 'ssh'), url);
    return command ? { GIT_SSH_COMMAND: command } : {};
  }

  /** For the git of the pool, of which a process has one. Any other starts a shell when it needs one. */
  keepShellsWarm(): void {
    this.shells.enabled = true;
  }

  onApplicationShutdown(): void {
    this.shells.close();
  }

  private start(args: readonly string[], options: GitOptions): GitProcess {
    const { cwd = options.workTree, tethered = options.network } = options;
    return new GitProcess(this.shells, args, this.environment(options), { ...options, cwd, tethered });
  }

  private environment(options: GitOptions): Record<string, string> {
    const { gitDir, workTree, indexFile, alternates, network = false, config = [] } = options;
    return {
      ...gitEnvironment(this.settings.environment, network, config),
      ...(gitDir && { GIT_DIR: gitDir }),
      ...(workTree && { GIT_WORK_TREE: workTree }),
      ...(indexFile && { GIT_INDEX_FILE: indexFile }),
      ...(alternates?.length && {
        GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates.map((folder) => JSON.stringify(folder)).join(':'),
      }),
      ...options.env,
    };
  }

  private mask(stderr: string): string {
    return this.secrets.mask(stderr).replace(/(:\/\/)[^\s/@]{1,2000}@/g, '$1');
  }
}
