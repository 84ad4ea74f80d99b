import { createHash, randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
} from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode, ifMissing } from '../../errors/errors.js';
import { deleteTree } from '../linux/file-trees.js';

const SWEEP_MS = 3_600_000;
const SHORT_TMP = 'short-tmp';
const BORROWED = ['home', 'layers', 'tmp'];

/** The name in `layers` of what stands in for `path`. */
export const layerName = (path: string): string =>
  createHash('sha256').update(path).digest('hex').slice(0, 12);

/** What the processes of one task have to themselves. They see the folders in it, and never the folder itself. */
export class PrivateFolder {
  constructor(readonly path: string) {}

  /** A folder in it, which is created. */
  folder(...names: string[]): string {
    const path = join(this.path, ...names);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  }

  /** A temporary folder in `parent`, for when it cannot be mounted there: a socket's path has only 107 bytes. */
  shortTmp(parent: string): string {
    const known = shortTmpOf(this.path);
    if (known) return known;
    const made = mkdtempSync(join(parent, 'cpa-'));
    try {
      symlinkSync(made, join(this.path, SHORT_TMP));
      return made;
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
    // Another runner has just made one, or the link is left from a folder that has gone.
    const other = shortTmpOf(this.path);
    if (other) rmSync(made, { recursive: true });
    else placeLink(this.path, SHORT_TMP, made);
    return other ?? made;
  }
}

/** The private folders of a runner's tasks, by `ProcessRequest.owner`. */
export class PrivateFolders {
  private sweptAt = 0;

  constructor(
    private readonly root: string,
    private readonly retentionMs: number,
  ) {}

  of(owner: string): PrivateFolder {
    const own = new PrivateFolder(this.pathOf(owner));
    utimesSync(own.folder(), new Date(), new Date());
    return own;
  }

  /**
   * Has the owner use the home, toolchain layers and temporary files in `folder`, which are those of a prepared spare.
   * They stay where they are, since tools have stored their paths. With null, the owner has its own again.
   */
  async borrow(owner: string, folder: string | null): Promise<void> {
    const own = this.pathOf(owner);
    for (const name of BORROWED)
      if (lstatSync(join(own, name), { throwIfNoEntry: false })?.isSymbolicLink())
        unlinkSync(join(own, name));
    if (!folder) return;
    await this.remove(own, BORROWED);
    for (const name of BORROWED) symlinkSync(join(folder, name), join(this.of(owner).path, name));
  }

  /** Deletes all that an owner has, but nothing that it has borrowed. */
  forget(owner: string): Promise<void> {
    return this.remove(this.pathOf(owner), ['']);
  }

  /** Deletes the temporary files, and once the work is `finished` all but an agent's sessions, which age out. */
  async release(owner: string, finished: boolean): Promise<void> {
    await this.remove(this.pathOf(owner), [
      'tmp',
      SHORT_TMP,
      ...(finished ? ['home', 'layers', 'npm', 'empty'] : []),
    ]);
    if (Date.now() - this.sweptAt > SWEEP_MS) await this.sweep();
  }

  private async sweep(): Promise<void> {
    this.sweptAt = Date.now();
    for (const name of (await readdir(this.root).catch(ifMissing)) ?? []) {
      const stats = await lstat(join(this.root, name)).catch(ifMissing);
      if (stats && Date.now() - stats.mtimeMs > this.retentionMs)
        await this.remove(join(this.root, name), ['']);
    }
  }

  /** The entries are first renamed, so that the next run finds none of them half deleted. */
  private async remove(folder: string, names: readonly string[]): Promise<void> {
    const doomed = [shortTmpOf(folder) ?? []].flat();
    for (const path of names.map((name) => join(folder, name)).filter((path) => existsSync(path))) {
      const bin = join(this.root, `.${randomUUID()}`);
      renameSync(path, bin);
      doomed.push(bin);
    }
    await Promise.all(
      doomed.map((path) => rm(path, { recursive: true, force: true }).catch(() => deleteTree(path))),
    );
  }

  private pathOf(owner: string): string {
    return join(this.root, encodeURIComponent(owner).replace(/^\./, '%2E'));
  }
}

/** Null when it has gone, as after a restart, or when another user has taken its name since. */
function shortTmpOf(folder: string): string | null {
  const link = join(folder, SHORT_TMP);
  const target = existsSync(link) ? readlinkSync(link) : null;
  const stats = target ? lstatSync(target) : null;
  return stats?.isDirectory() && stats.uid === process.getuid?.() ? target : null;
}

/** Removes what an earlier process may have left in `root` to misdirect the making of `path`, which is relative. */
export function clearWay(root: string, path: string, kind: 'folder' | 'file'): void {
  const names = path.split('/').filter(Boolean);
  let place = root;
  for (const [at, name] of names.entries()) {
    place = join(place, name);
    const stats = lstatSync(place, { throwIfNoEntry: false });
    if (!stats) return;
    const fits = kind === 'file' && at === names.length - 1 ? stats.isFile() : stats.isDirectory();
    if (!fits) return rmSync(place, { recursive: true, force: true });
  }
}

/** The link is renamed into place, since runners that share a data folder also share the folder of their skills. */
export function placeLink(root: string, path: string, target: string): void {
  const link = join(root, path);
  clearWay(root, dirname(path), 'folder');
  const present = lstatSync(link, { throwIfNoEntry: false });
  if (present?.isSymbolicLink() && readlinkSync(link) === target) return;
  if (present?.isDirectory()) rmSync(link, { recursive: true, force: true });
  mkdirSync(dirname(link), { recursive: true });
  const draft = join(dirname(link), `.${randomUUID()}`);
  symlinkSync(target, draft);
  renameSync(draft, link);
}
