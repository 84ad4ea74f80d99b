import { existsSync } from 'node:fs';
import { cp, lstat, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { ifMissing } from '../../errors/errors.js';
import type { ConfigFolder } from '../api/adapter.js';
import { readAgentFile } from './agent-files.js';
import { LoginCopy, replaceFile, withFolderLock } from './login-copy.js';

const SESSION_BYTES = 512 * 1024 * 1024;

/** One of a CLI's folders as a turn has it: a private copy, from which only logins and sessions go back. */
export class PrivateConfig {
  readonly logins: readonly LoginCopy[];
  /** Real paths that the copy links to. */
  readonly shown: readonly string[];
  private resumeId: string | null = null;

  constructor(
    readonly declared: ConfigFolder,
    readonly real: string,
    readonly copy: string,
  ) {
    this.logins = (declared.logins ?? []).map((name) => new LoginCopy(join(real, name), join(copy, name)));
    this.shown = (declared.shown ?? []).map((name) => join(real, name)).filter((path) => existsSync(path));
  }

  /** What a killed daemon left in the copy is kept: it may be the latest login, or the session to resume. */
  async open(resumeId: string | null): Promise<void> {
    this.resumeId = resumeId;
    for (const name of this.declared.settings ?? []) {
      const source = join(this.real, name);
      if (existsSync(source))
        await cp(source, await this.cleared(name), {
          recursive: true,
          dereference: true,
          filter: existsSync,
        });
    }
    for (const path of this.shown) await symlink(path, await this.cleared(path));
    await this.syncLogins();
    if (resumeId) await this.bringSession(resumeId);
  }

  async syncLogins(): Promise<void> {
    for (const login of this.logins) await login.sync();
  }

  async close(): Promise<void> {
    await this.syncLogins();
    for (const login of this.logins) await login.remove();
    if (!this.declared.sessions) return;
    // A session that the user already has is replaced only by the turn that resumed it.
    const isOurs = (name: string): boolean =>
      !existsSync(join(this.real, name)) || (this.resumeId !== null && name.includes(this.resumeId));
    const sessions = (await this.sessionsIn(this.copy)).filter(isOurs);
    if (sessions.length > 0) await withFolderLock(this.real, () => this.handBack(sessions));
    await rm(this.copy, { recursive: true, force: true });
  }

  private async handBack(sessions: readonly string[]): Promise<void> {
    for (const name of sessions) {
      const { content, whole } = await readAgentFile(join(this.copy, name), [this.copy], SESSION_BYTES);
      await mkdir(dirname(join(this.real, name)), { recursive: true, mode: 0o700 });
      if (whole) await replaceFile(join(this.real, name), content);
    }
  }

  private async bringSession(id: string): Promise<void> {
    const isWanted = (name: string): boolean => name.includes(id);
    if ((await this.sessionsIn(this.copy)).some(isWanted)) return;
    for (const folder of this.declared.sessions ?? []) await this.cleared(folder);
    for (const name of (await this.sessionsIn(this.real)).filter(isWanted))
      await cp(join(this.real, name), join(this.copy, name));
  }

  private async sessionsIn(root: string): Promise<string[]> {
    const folders = (this.declared.sessions ?? []).map((name) => join(root, name));
    const plain = await Promise.all(
      folders.map(async (path) => root === this.real || (await lstat(path).catch(ifMissing))?.isDirectory()),
    );
    const files = await Promise.all(folders.filter((_, at) => plain[at]).map(filesBelow));
    return files
      .flat()
      .filter((path) => path.endsWith('.jsonl'))
      .map((path) => relative(root, path));
  }

  /** The place of an entry in the copy, with nothing at it that an earlier turn left. */
  private async cleared(name: string): Promise<string> {
    const path = join(this.copy, basename(name));
    await rm(path, { recursive: true, force: true });
    return path;
  }
}

/** It follows no link. */
async function filesBelow(folder: string): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true }).catch(ifMissing)) ?? [];
  const below = await Promise.all(
    entries.filter((entry) => entry.isDirectory()).map(({ name }) => filesBelow(join(folder, name))),
  );
  return [
    ...entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name)),
    ...below.flat(),
  ];
}
