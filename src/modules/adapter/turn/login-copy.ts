import { randomUUID } from 'node:crypto';
import { readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ifMissing } from '../../errors/errors.js';
import { FileLock } from '../../process/linux/file-lock.js';
import { readAgentFile } from './agent-files.js';

const LOGIN_BYTES = 1024 * 1024;
const LOCK_SECONDS = 10;

/** Runs `work` while no other turn, of any runner, writes to the CLI's real `folder`. */
export async function withFolderLock(folder: string, work: () => Promise<void>): Promise<void> {
  const lock = await FileLock.take(join(folder, '.control-plane-agent.lock'), LOCK_SECONDS);
  if (!lock) throw new Error(`${folder} is locked by another runner.`);
  await work().finally(() => lock.release());
}

/** Writes in `staging` and renames, so that a reader never meets half a file and no link at `path` is followed. */
export async function replaceFile(
  path: string,
  content: string | Buffer,
  staging = dirname(path),
): Promise<void> {
  const draft = join(staging, `.${randomUUID()}`);
  try {
    await writeFile(draft, content, { mode: 0o600, flush: true });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** A private copy of a login. A refresh token works once, so a change on either side must reach the other. */
export class LoginCopy {
  /** What both sides last held. It is a file beyond the agent's reach, so a refresh outlasts a killed daemon. */
  private readonly base: string;

  constructor(
    private readonly real: string,
    readonly copy: string,
  ) {
    this.base = `${dirname(copy)}.${basename(copy)}.base`;
  }

  /** When both sides have changed, the user's own stays. */
  async sync(): Promise<void> {
    const [real, base, copy] = await Promise.all([read(this.real), read(this.base), this.readCopy()]);
    if (real === undefined) return base === undefined ? undefined : this.remove();
    if (real !== base) {
      await replaceFile(this.copy, real, dirname(this.base));
      await replaceFile(this.base, real);
    } else if (copy !== undefined && copy !== base && isRefreshOf(base, copy)) {
      await withFolderLock(dirname(this.real), async () => {
        if ((await read(this.real)) !== base) return;
        await replaceFile(await realpath(this.real), copy);
        await replaceFile(this.base, copy);
      });
    }
  }

  async remove(): Promise<void> {
    await Promise.all([this.copy, this.base].map((path) => rm(path, { recursive: true, force: true })));
  }

  private readCopy(): Promise<string | undefined> {
    return readAgentFile(this.copy, [dirname(this.copy)], LOGIN_BYTES).then(
      ({ content, whole }) => (whole ? content.toString() : undefined),
      () => undefined,
    );
  }
}

function read(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch(ifMissing);
}

/** A refresh changes values. It neither signs out, nor adds an account, nor changes the kind of one. */
function isRefreshOf(before: string, after: string): boolean {
  const accounts = (text: string): string[] =>
    Object.entries(JSON.parse(text) as Record<string, { type?: unknown } | null>)
      .filter(([, value]) => value !== null && typeof value === 'object')
      .map(([name, value]) => JSON.stringify([name, value?.type]))
      .sort();
  try {
    const kept = JSON.parse(after) as object;
    const keepsAll = Object.entries(JSON.parse(before) as object).every(
      ([name, value]) => !value || name in kept,
    );
    return keepsAll && accounts(before).join() === accounts(after).join();
  } catch {
    return false;
  }
}
