import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { git, run } from './shell.mjs';

const FILES_PER_MOVE = 3;

/** A bare repository on this disk, whose `main` moves between tasks. */
export class Forge {
  /** Set when the contenders reach it over a network. */
  url = null;
  #moves = [];
  #made = 0;

  /** `source` is a path or a URL, and is only read. */
  static async copyOf(source, path) {
    await git(
      '.',
      'clone',
      '-q',
      '--bare',
      '--single-branch',
      '--no-tags',
      '--dissociate',
      existsSync(source) ? resolve(source) : source,
      path,
    );
    await git(path, 'branch', '-M', 'main');
    await git(path, 'config', 'receive.autogc', 'false');
    const forge = new Forge(path);
    forge.tip = await git(path, 'rev-parse', 'main');
    const entries = (await git(path, 'ls-tree', '-r', '-z', 'main')).split('\0').filter(Boolean);
    forge.fileCount = entries.length;
    const files = entries
      .flatMap((entry) => /^100644 \S+ \S+\t((?:[\w-][\w.-]*\/)*[\w-][\w.-]*)$/.exec(entry)?.[1] ?? [])
      .filter((file) => !/(^|\/)package(-lock)?\.json$/.test(file));
    if (files.length === 0) throw new Error(`${source} has no ordinary file for the agent to edit.`);
    [forge.editedFile] = files.splice(files.length >> 1, 1);
    forge.movingFiles = files.length > 0 ? files : ['moving.txt'];
    return forge;
  }

  static async withOneFile(path) {
    const checkout = `${path}.checkout`;
    mkdirSync(checkout, { recursive: true });
    writeFileSync(join(checkout, 'README.md'), 'Hello\n');
    await run('sh', ['-ec', 'git init -q; git add -A; git commit -q -m First'], { cwd: checkout });
    return Forge.copyOf(checkout, path);
  }

  constructor(path) {
    this.path = path;
  }

  async mirror(path) {
    await git('.', 'clone', '-q', '--bare', this.path, path);
    if (this.url) await git(path, 'remote', 'set-url', 'origin', this.url);
    return path;
  }

  async add(file, content) {
    await this.#import([commit('refs/heads/main', this.tip), `M 100644 inline ${file}\n${data(content)}`]);
    this.tip = await git(this.path, 'rev-parse', 'main');
  }

  /** Makes the commits of the next `count` moves, so that a move itself takes no time from a contender. */
  async planMoves(count) {
    const commits = Array.from({ length: count }, () => {
      const move = this.#made++;
      const files = Array.from(
        { length: FILES_PER_MOVE },
        (_, index) => this.movingFiles[((move * FILES_PER_MOVE + index) * 7919) % this.movingFiles.length],
      );
      return files.map((file) => `M 100644 inline ${file}\n${data(`${file} after move ${move}\n`)}`).join('');
    });
    const stream = commits.map(
      (changes, index) => `${commit('refs/planned', index === 0 && this.tip)}${changes}\n`,
    );
    await this.#import(stream);
    this.#moves = (await git(this.path, 'rev-list', '--reverse', `${this.tip}..refs/planned`)).split('\n');
    await git(this.path, 'update-ref', '-d', 'refs/planned');
  }

  move() {
    this.tip = this.#moves.shift() ?? this.tip;
    const ref = join(this.path, 'refs', 'heads', 'main');
    writeFileSync(`${ref}.lock`, `${this.tip}\n`);
    renameSync(`${ref}.lock`, ref);
  }

  /** Makes this a superproject that pins each of `neighbours` at its tip. */
  async pin(neighbours) {
    await this.#import([
      commit('refs/heads/main', this.tip),
      ...neighbours.map(({ name, forge }) => `M 160000 ${forge.tip} ${name}\n`),
    ]);
  }

  /** Adds finished tasks' branches, each with a commit of its own. */
  async addBranches(count) {
    await this.#import(
      Array.from(
        { length: count },
        (_, index) =>
          `${commit(`refs/heads/task/OLD-${index}`, this.tip)}M 100644 inline old.txt\n${data(`${index}\n`)}\n`,
      ),
    );
    await git(this.path, 'pack-refs', '--all');
  }

  /** Deletes what `addBranches` made, as a forge does after a merge. */
  async removeBranches() {
    const deletions = await git(this.path, 'for-each-ref', '--format=delete %(refname)', 'refs/heads/task');
    await run('git', ['update-ref', '--stdin'], { cwd: this.path, input: `${deletions}\n` });
  }

  /** Throws unless the task's branch is one commit on `base` with the agent's edit and nothing else. */
  async check(publicId, base) {
    const [parent, ...files] = (
      await git(this.path, 'show', '--name-only', '--format=%P', `refs/heads/task/${publicId}`)
    ).split(/\n+/);
    if ((base && parent !== base) || files.join() !== this.editedFile)
      throw new Error(
        `task/${publicId} changes ${files.join(', ')} on ${parent}; expected ${this.editedFile} on ${base}.`,
      );
  }

  #import(stream) {
    return run('git', ['fast-import', '--quiet'], { cwd: this.path, input: stream.join('') });
  }
}

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

const commit = (ref, parent) =>
  `commit ${ref}\ncommitter Bench <bench@example.invalid> ${Math.floor(Date.now() / 1000)} +0000\n${data('Move')}${parent ? `from ${parent}\n` : ''}`;
