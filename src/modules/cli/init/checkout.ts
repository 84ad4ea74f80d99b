import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { simpleGit } from 'simple-git';
import { readTextFile } from '../../config/text-file.js';
import { messageOf, SettingsError } from '../../errors/errors.js';

/** A person's checkout, as a task would get it once all is committed: without what git ignores. */
export class Checkout {
  private constructor(
    readonly root: string,
    private readonly files: readonly string[],
  ) {}

  static async open(folder: string): Promise<Checkout> {
    try {
      const root = await simpleGit(folder).revparse('--show-toplevel');
      const listed = await simpleGit(root).raw(
        'ls-files',
        '-z',
        '--cached',
        '--others',
        '--exclude-standard',
      );
      return new Checkout(
        root,
        listed.split('\0').filter((path) => path && !path.includes('node_modules/')),
      );
    } catch (error) {
      throw new SettingsError(`${folder} is not in a git checkout: ${messageOf(error).trim()}`);
    }
  }

  /** A file, or a folder with a file in it. */
  has(path: string): boolean {
    return (
      this.files.some((file) => file === path || file.startsWith(`${path}/`)) &&
      existsSync(join(this.root, path))
    );
  }

  /** The files of that name, at any depth. */
  named(name: string): string[] {
    return this.files.filter((path) => basename(path) === name && existsSync(join(this.root, path)));
  }

  matching(pattern: RegExp): string[] {
    return this.files.filter((path) => pattern.test(path) && existsSync(join(this.root, path)));
  }

  /** Empty for a file that is not there. */
  async read(path: string): Promise<string> {
    return this.has(path) ? readTextFile(join(this.root, path)) : '';
  }
}
