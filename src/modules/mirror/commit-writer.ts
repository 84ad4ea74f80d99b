import { Injectable } from '@nestjs/common';
import type { Identity, SigningKey } from '../config/commit-settings.js';
import { Settings } from '../config/settings.js';
import { hasCode, messageOf } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';
import { COMMITTER } from '../git/git-environment.js';
import { Git, type GitOptions } from '../git/git.js';
import type { NewCommit } from '../git/loose-objects.js';

export interface Author extends Identity {
  /** As git stores it: seconds, and a time zone. */
  readonly date: string;
}

export interface CommitContent extends NewCommit {
  /** The committer, now, unless it is given. */
  readonly author?: Author;
}

export interface StoredCommit extends CommitContent {
  readonly id: string;
  readonly author: Author;
  readonly committer: Identity;
}

/** A mirror or a staging repository. */
export interface CommitTarget {
  readonly gitDir: string;
  readonly signal?: AbortSignal;
  /** Writes an unsigned commit of the default committer, and spares a process. */
  commit?(commit: NewCommit): string;
}

const FIELDS = ['%H', '%T', '%P', '%an', '%ae', '%ad', '%cn', '%ce', '%B'];
const SIGNING_SECONDS = 60;
/** What `gpg` and `ssh-keygen` need to find a key, or the agent that holds it. */
const SIGNER_VARIABLES = ['HOME', 'GNUPGHOME', 'SSH_AUTH_SOCK'];

/** Writes every commit that may reach a forge, under the configured committer and signing key. */
@Injectable()
export class CommitWriter {
  constructor(
    private readonly git: Git,
    private readonly settings: Settings,
  ) {}

  /** Answers the new commit's id, and moves no ref. Throws `signing_failed` when the key cannot be used. */
  async write(target: CommitTarget, content: CommitContent): Promise<string> {
    const { committer, signingKey } = this.settings.forge;
    if (target.commit && !committer && !signingKey && !content.author) return target.commit(content);

    const { tree, parents, message, author } = content;
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    const options: GitOptions = {
      gitDir: target.gitDir,
      signal: target.signal,
      input: `${message.trimEnd()}\n`,
      env: {
        ...identityVariables('COMMITTER', committer ?? COMMITTER),
        ...identityVariables('AUTHOR', author ?? committer ?? COMMITTER),
        ...(author && { GIT_AUTHOR_DATE: `@${author.date}` }),
      },
    };
    return signingKey ? this.signed(args, options, signingKey) : this.git.run(args, options);
  }

  /** The commits that `git log` lists for the revisions, parents first. To replay one, change it and `write` it. */
  async read({ gitDir, signal }: CommitTarget, revisions: readonly string[]): Promise<StoredCommit[]> {
    const format = [`--format=${FIELDS.join('%x00')}`, '-z', '--date=raw', '--encoding=UTF-8'];
    const args = ['log', '--topo-order', '--reverse', '--no-show-signature', ...format, ...revisions, '--'];
    const fields = (await this.git.run(args, { gitDir, signal })).split('\0');
    return Array.from({ length: Math.floor(fields.length / FIELDS.length) }, (_, index) => {
      const field = (name: string): string => fields[index * FIELDS.length + FIELDS.indexOf(name)] ?? '';
      return {
        id: field('%H'),
        tree: field('%T'),
        parents: field('%P').split(' ').filter(Boolean),
        author: { name: field('%an'), email: field('%ae'), date: field('%ad') },
        committer: { name: field('%cn'), email: field('%ce') },
        message: field('%B'),
      };
    });
  }

  /** The ids of those commits that the configured key has not signed. There are none when no key is set. */
  async lackingSignature(target: CommitTarget, commits: readonly StoredCommit[]): Promise<Set<string>> {
    const ids = commits.map(({ id }) => id);
    const [first] = commits;
    if (!this.settings.forge.signingKey || !first) return new Set();
    const keys = await this.signersOf(target, ids);
    if (keys.size === 0) return new Set(ids);
    // The setting may name the key in many ways. A fresh signature shows what git calls it.
    const sample = await this.write(target, { tree: first.tree, parents: first.parents, message: 'Sample' });
    const own = (await this.signersOf(target, [sample])).get(sample);
    return new Set(ids.filter((id) => !own || keys.get(id) !== own));
  }

  /** The key of each commit that has a sound signature. */
  private async signersOf({ gitDir, signal }: CommitTarget, ids: string[]): Promise<Map<string, string>> {
    const { stdout } = await this.git.attempt(['log', '--no-walk', '--stdin', '--format=%H %G? %GK'], {
      gitDir,
      signal,
      input: `${ids.join('\n')}\n`,
      env: this.signerVariables,
      config: [['gpg.ssh.allowedSignersFile', '/dev/null']],
      timeoutSeconds: SIGNING_SECONDS,
    });
    const sound = stdout.toString().matchAll(/^(\w+) [GU] (.+)$/gm);
    return new Map([...sound].map(([, id = '', key = '']) => [id, key]));
  }

  private get signerVariables(): Record<string, string> {
    const { environment } = this.settings;
    return Object.fromEntries(
      SIGNER_VARIABLES.flatMap((name) => (environment[name] ? [[name, environment[name]]] : [])),
    );
  }

  private async signed(args: string[], options: GitOptions, { format, key }: SigningKey): Promise<string> {
    try {
      return await this.git.run([...args, `--gpg-sign=${key}`], {
        ...options,
        env: { ...options.env, ...this.signerVariables },
        config: [['gpg.format', format]],
        timeoutSeconds: SIGNING_SECONDS,
      });
    } catch (cause) {
      if (!hasCode(cause, 'git_failed', 'git_timeout')) throw cause;
      const kind = format === 'ssh' ? 'an SSH key' : 'an OpenPGP key';
      const fix = `Set CONTROL_PLANE_AGENT_SIGNING_KEY to ${kind} that the runner can use without a passphrase.`;
      const words = messageOf(cause).replace(/\.?$/, '.');
      throw new RunFailure('signing_failed', `Commits cannot be signed: ${words} ${fix}`, { cause });
    }
  }
}

function identityVariables(role: 'AUTHOR' | 'COMMITTER', { name, email }: Identity): Record<string, string> {
  return { [`GIT_${role}_NAME`]: name, [`GIT_${role}_EMAIL`]: email };
}
