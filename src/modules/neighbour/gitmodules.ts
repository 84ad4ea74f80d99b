import { type MirrorStore, parseConfig } from '../mirror/mirror-store.js';

export interface Submodule {
  readonly path: string;
  readonly url: string;
  /** `update = none`: the repository asks that it stay empty. */
  readonly skipped: boolean;
  /** Which changes inside it do not count: `untracked`, `dirty`, `all` or `none`. */
  readonly ignore?: string;
}

/** A commit's `.gitmodules`. A missing or broken file names none. */
export async function readGitmodules(store: MirrorStore, commit: string): Promise<Submodule[]> {
  const args = ['config', '--no-includes', '--blob', `${commit}:.gitmodules`, '--list', '-z'];
  const config = parseConfig(await store.run(args).catch(() => ''));
  return [...config.keys()].flatMap((key) => {
    const section = /^(submodule\..+)\.path$/s.exec(key)?.[1];
    const [path, url, update, ignore] = ['path', 'url', 'update', 'ignore'].map((name) =>
      config.get(`${section}.${name}`)?.at(-1),
    );
    return path && url ? { path: path.replace(/\/+$/, ''), url, skipped: update === 'none', ignore } : [];
  });
}
