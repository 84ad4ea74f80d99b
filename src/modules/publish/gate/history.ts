import { RunFailure } from '../../errors/failure-table.js';
import type { Git, GitOptions } from '../../git/git.js';
import { ABSENT, parseRawDiff, RAW_LOG } from '../../git/raw-diff.js';
import { ByteReader } from './byte-reader.js';
import type { Change, Outgoing } from './findings.js';

export interface StoredObject {
  readonly id: string;
  readonly size: number;
  /** Must be read to its end before the next object. Null for an object past the size limit. */
  readonly content: AsyncIterable<Buffer> | null;
}

export interface TreeEntry {
  readonly mode: string;
  readonly object: string;
  readonly path: string;
}

/** What the gate reads from git about one push. Nothing here applies attributes, filters or drivers. */
export class History {
  private readonly options: GitOptions;

  constructor(
    private readonly git: Git,
    readonly outgoing: Outgoing,
  ) {
    const { gitDir, alternates, env, signal } = outgoing;
    this.options = { gitDir, alternates, env, signal };
  }

  /** The commits that the forge already has. */
  get known(): string[] {
    return [...new Set([this.outgoing.base, ...this.outgoing.known])];
  }

  /** Oldest first. A merge lists only what differs from all its parents, since the rest came from one of them. */
  async changes(): Promise<{ commits: string[]; changes: Change[] }> {
    const range = [this.outgoing.head, ...this.known.map((commit) => `^${commit}`)];
    const output = await this.git.bytes([...RAW_LOG, ...range, '--'], this.options);
    const commits: string[] = [];
    const changes = parseRawDiff(output, (id) => commits.push(id))
      .filter(({ mode }) => mode !== ABSENT)
      .map(({ commit, path, mode, id }) => ({ commit, path, mode, object: id }));
    return { commits, changes };
  }

  /** Streams the objects in order. One of `sizeLimit` bytes or more is passed over unread. */
  async *objects(ids: readonly string[], sizeLimit = Infinity): AsyncGenerator<StoredObject, void> {
    for (let next = 0; next < ids.length;) {
      const output = this.read(['cat-file', '--batch', '--buffer'], `${ids.slice(next).join('\n')}\n`);
      try {
        for (let skipped = false; !skipped && next < ids.length;) {
          const id = ids[next++] ?? '';
          const size = Number((await output.field('\n'))?.split(' ')[2]);
          if (Number.isNaN(size))
            throw new RunFailure(
              'object_missing',
              `The object ${id} cannot be read, so the push cannot be checked.`,
            );
          skipped = size >= sizeLimit;
          yield { id, size, content: skipped ? null : output.take(size) };
          if (!skipped) await output.field('\n');
        }
      } finally {
        await output.close();
      }
    }
  }

  /** Every file of the known commits. */
  async *knownFiles(): AsyncGenerator<TreeEntry, void> {
    for (const commit of this.known) {
      const output = this.read(['ls-tree', '-r', '-z', '--full-tree', commit]);
      for (let line; (line = await output.field('\0')) !== null;) {
        const tab = line.indexOf('\t');
        const [mode = '', , object = ''] = line.slice(0, tab).split(' ');
        yield { mode, object, path: line.slice(tab + 1) };
      }
    }
  }

  /** Those of the one-line `texts` that occur in some file of the known commits. They reach git on its input only. */
  async occurringInKnown(texts: readonly string[]): Promise<Set<string>> {
    const flags =
      '--text --fixed-strings --only-matching -h --no-line-number --no-column --no-color --no-recurse-submodules -f -';
    const output = this.read(
      ['grep', ...flags.split(' '), ...this.known, '--'],
      Buffer.from(`${texts.join('\n')}\n`, 'latin1'),
    );
    const found = new Set<string>();
    try {
      for (let line; (line = await output.field('\n')) !== null;) found.add(line);
    } catch {
      // Finding nothing is a failure to git. Any other failure excuses less, and so is safe too.
      this.outgoing.signal?.throwIfAborted();
    }
    // Of a text that lies inside another, git prints only the longer.
    const printed = [...found].join('\n');
    return new Set(texts.filter((text) => found.has(text) || printed.includes(text)));
  }

  /** A file of the base revision; empty when there is none. */
  async baseFile(path: string): Promise<string> {
    const { stdout } = await this.git.attempt(
      ['cat-file', 'blob', `${this.outgoing.base}:${path}`],
      this.options,
    );
    return new TextDecoder().decode(stdout);
  }

  private read(args: readonly string[], input?: string | Buffer): ByteReader {
    return new ByteReader(this.git.stream(args, { ...this.options, input }));
  }
}
