import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { gist } from '../../git/git-error.js';
import type { IndexEntry } from '../../git/index-file.js';
import { copyIndex, entryAt } from '../../git/plain-file.js';
import { fromRaw, quoteRaw, type RawPath, splitRaw } from '../../git/raw-paths.js';
import { Hold } from '../workspace-errors.js';
import type { AgentProcesses, Copy } from './copy.js';
import type { StagingRepository } from '../staging/staging-repository.js';

const TIMEOUT_SECONDS = 1800;
const DRAFT = 'index-draft';

const GIT = `options=
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.splitIndex=false $options "$@"; }`;

/**
 * It starts from the agent's index, so a file that git knows to be unchanged is not filtered again: some ciphers
 * never give the same output twice.
 */
const ADD = `for name; do git config "filter.$name.clean" >/dev/null && options="$options -c filter.$name.required=true"; done
export GIT_INDEX_FILE="$GIT_DIR/${DRAFT}"
rm -f "$GIT_INDEX_FILE" "$GIT_INDEX_FILE.lock"
{ cp -p "$GIT_DIR/index" "$GIT_INDEX_FILE" && git ls-files; } >/dev/null 2>&1 || rm -f "$GIT_INDEX_FILE"
for bit in assume-unchanged skip-worktree; do git ls-files -z | git update-index -z --no-$bit --stdin; done 2>/dev/null
git update-index --add --replace --stdin`;

const SMUDGE = `export GIT_ALTERNATE_OBJECT_DIRECTORIES="$STAGED_OBJECTS"
while IFS= read -r line; do
  id=\${line%% *}
  { git cat-file --filters --path="\${line#* }" "$id" || git cat-file blob "$id"; } </dev/null | git hash-object --stdin
done`;

/** Each path is given its filter, which `.gitattributes` may have lost. */
const DECIPHER = `export GIT_ALTERNATE_OBJECT_DIRECTORIES="$STAGED_OBJECTS"
attributes=$(mktemp) || exit
while read -r id filter path; do
  echo "* filter=$filter" > "$attributes"
  git -c core.attributesFile="$attributes" cat-file --filters --path="$path" "$id" </dev/null | head -c "$1" | base64
  echo .
done`;

/** Git with the copy's own settings. Those can name programs, so it runs in the sandbox, as the agent. */
export class AgentGit {
  private constructor(
    private readonly processes: AgentProcesses,
    private readonly staging: StagingRepository,
    private readonly copy: Copy,
  ) {}

  /** Null outside a run, when there is no sandbox to use. */
  static of(staging: StagingRepository, copy: Copy): AgentGit | null {
    const { processes } = copy.taskFolder;
    return processes && copy.present && copy.repository.intact
      ? new AgentGit(processes, staging, copy)
      : null;
  }

  /** Stores the files as `git add` would, and brings their content to the staging repository. A `required` filter that is defined may not fail. */
  async add(paths: readonly RawPath[], required: readonly string[]): Promise<IndexEntry[]> {
    const { staging, copy } = this;
    const { repository } = copy;
    const [draft, indexFile] = [join(repository.admin, DRAFT), join(staging.gitDir, DRAFT)];
    await this.run(ADD, paths.map(quoteRaw), required);
    if (!entryAt(draft)?.isFile()) throw failed('Git wrote no index.');
    await copyIndex(draft, indexFile);
    rmSync(draft);

    const wanted = new Set(paths);
    const listing = await staging.git.bytes(
      ['ls-files', '-z', '--stage'],
      staging.reading(repository.objectsDir, { indexFile }),
    );
    const entries = splitRaw(listing).flatMap((line) => {
      const path = line.slice(line.indexOf('\t') + 1);
      const [mode = '', id = ''] = line.split(' ', 2);
      return wanted.delete(path) ? { path, mode, id } : [];
    });
    if (wanted.size > 0) throw failed('Git passed over a file, as it does in a sparse checkout.');
    await staging.adopt(
      repository.objectsDir,
      entries.map(({ id }) => id),
      [],
    );
    await staging.adoptLfs(repository.lfsDir);
    return entries;
  }

  /** For each entry, the id of what a checkout would write. Where its filter fails, that is the entry's own. */
  async smudged(entries: readonly Pick<IndexEntry, 'id' | 'path'>[]): Promise<string[]> {
    const lines = entries.map(({ id, path }) => `${id} ${fromRaw(path).replaceAll('\n', '?')}`);
    return lines.length > 0 ? this.run(SMUDGE, lines) : [];
  }

  /** The first `bytes` that each entry's filter gives for it. Each character is one byte. */
  async deciphered(
    entries: readonly Pick<IndexEntry, 'id' | 'path'>[],
    filters: ReadonlyMap<RawPath, string>,
    bytes: number,
  ): Promise<string[]> {
    const lines = entries.map(
      ({ id, path }) => `${id} ${filters.get(path)} ${fromRaw(path).replaceAll('\n', '?')}`,
    );
    const output = lines.length > 0 ? await this.run(DECIPHER, lines, [String(bytes)]) : [];
    return output
      .join('')
      .split('.')
      .map((text) => Buffer.from(text, 'base64').toString('latin1'));
  }

  /** The settings of its filters that have a value, such as `sops.clean`. */
  async filterSettings(): Promise<Set<string>> {
    const lines = await this.run(`git config --get-regexp '^filter\\.' .; true`);
    return new Set(lines.flatMap((line) => /^filter\.(\S+) /.exec(line)?.[1] ?? []));
  }

  /** Writes the files again from the agent's index. */
  async checkOut(paths: readonly RawPath[]): Promise<void> {
    await this.run('git checkout-index --force --index --stdin', paths.map(quoteRaw));
  }

  /** Answers the lines that a script prints. `$STAGED_OBJECTS` names the staging repository's objects, which it may read. */
  async run(script: string, input: readonly string[] = [], args: readonly string[] = []): Promise<string[]> {
    const { staging, copy } = this;
    const lines: string[] = [];
    const { ending, exitCode, stderrTail } = await this.processes.run({
      command: 'sh',
      args: ['-c', `${GIT}\n${script}`, 'sh', ...args],
      cwd: copy.path,
      owner: copy.taskFolder.publicId,
      env: {
        GIT_DIR: copy.repository.admin,
        GIT_WORK_TREE: copy.path,
        STAGED_OBJECTS: JSON.stringify(staging.objectsDir),
      },
      writable: [copy.taskFolder.path],
      readable: [...copy.store.objectFolders, staging.objectsDir],
      input: input.map((line) => `${line}\n`).join(''),
      onLine: ({ stream, text }) => void (stream === 'stdout' && lines.push(text)),
      timeoutSeconds: TIMEOUT_SECONDS,
      signal: staging.signal,
    });
    staging.signal?.throwIfAborted();
    if (ending !== 'exited') throw failed(`It ran for over ${TIMEOUT_SECONDS} s.`);
    if (exitCode !== 0) throw failed(gist(stderrTail.trim().split('\n').slice(-3).join('\n')));
    return lines;
  }
}

function failed(cause: string): Hold {
  return new Hold(
    'filter_failed',
    `Git cannot convert the files as the copy's filters and attributes ask. ${cause} Mend that, so that "git add -A" works.`,
  );
}
