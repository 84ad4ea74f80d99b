import { posix } from 'node:path';
import { GITLINK } from '../../git/raw-diff.js';
import type { ContentScanner, Hit } from './content-scanner.js';
import { strictestPath } from './file-kinds.js';
import { type Change, LINK_MODE, type Suspect } from './findings.js';
import type { History, StoredObject } from './history.js';
import { LARGEST_POINTER, lfsContent } from './lfs-content.js';

const LONGEST_LINK = 4096;
const NAMES_AT_ONCE = 500;

/** Looks through commits and files, and says what is suspect. Whether that is excused is decided elsewhere. */
export class Inspection {
  constructor(
    private readonly history: History,
    private readonly scanner: ContentScanner,
  ) {}

  /** Messages and file contents, in one pass. A blob is read once, however many commits and paths have it. */
  async contents(
    commits: readonly string[],
    changes: readonly Change[],
    sizeLimit = Infinity,
  ): Promise<Suspect[]> {
    const files = new Map<string, Change[]>();
    for (const change of changes.filter(({ mode }) => mode !== GITLINK)) {
      if (!files.get(change.object)?.push(change)) files.set(change.object, [change]);
    }
    const suspects: Suspect[][] = [];
    for await (const object of this.history.objects([...commits, ...files.keys()], sizeLimit)) {
      suspects.push(await this.inspect(object, files.get(object.id) ?? [null]));
    }
    return suspects.flat();
  }

  async names(changes: readonly Change[]): Promise<Suspect[]> {
    const suspects: Suspect[] = [];
    for (let start = 0; start < changes.length; start += NAMES_AT_ONCE) {
      const some = changes.slice(start, start + NAMES_AT_ONCE);
      const list = Buffer.from(some.map(({ path }) => path).join('\n'), 'latin1');
      for (const hit of await this.scanner.scan([list], '')) {
        for (const change of some.filter(({ path }) => path.includes(hit.secret ?? ''))) {
          suspects.push({ ...hit, kind: 'secret', commit: change.commit, change, line: null, inName: true });
        }
      }
    }
    return suspects;
  }

  private async inspect(
    { id, size, content }: StoredObject,
    uses: readonly (Change | null)[],
  ): Promise<Suspect[]> {
    const place = (change: Change | null): Pick<Suspect, 'commit' | 'change' | 'line'> => ({
      commit: change?.commit ?? id,
      change,
      line: null,
    });
    if (!content)
      return uses.map((change) => ({
        ...place(change),
        kind: 'oversized',
        what: `${Math.round(size / 1e6)} MB`,
      }));

    const small = size <= LONGEST_LINK ? await readWhole(content) : null;
    const hits = await this.secretsIn(small ?? content, uses);
    return uses.flatMap((change) => {
      const secrets = hits.map((hit): Suspect => ({
        ...place(change),
        ...hit,
        kind: 'secret',
        ...(!change && { line: null }),
      }));
      const isHostLink =
        change?.mode === LINK_MODE && (!small || leavesForHost(change.path, small.toString('latin1')));
      return isHostLink
        ? [...secrets, { ...place(change), kind: 'host_link', what: 'a link to a path of this host' }]
        : secrets;
    });
  }

  private async secretsIn(
    content: Buffer | AsyncIterable<Buffer>,
    uses: readonly (Change | null)[],
  ): Promise<Hit[]> {
    // Some rules go by the file's name.
    const path = strictestPath(uses.map((change) => change?.path ?? ''));
    if (!Buffer.isBuffer(content)) return this.scanner.scan(content, path);
    const stored =
      content.length <= LARGEST_POINTER &&
      (await lfsContent(content, this.history.outgoing.lfsFolders ?? []));
    return [
      ...(await this.scanner.scan([content], path)),
      ...(stored ? await this.scanner.scan(stored, path) : []),
    ];
  }
}

async function readWhole(content: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of content) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** One step out of the repository reaches a neighbour, which is the same on every host. Two reach the pool. */
function leavesForHost(path: string, target: string): boolean {
  if (/^(?:\/|~\/|[A-Za-z]:[\\/])/.test(target)) return !/^\/dev\/(?:null|stdin|stdout|stderr)$/.test(target);
  return `${posix.join(posix.dirname(path), target)}/`.startsWith('../../');
}
