import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GitConfig } from './git-environment.js';
import { packedRefs } from './ref-files.js';

export interface BareRepository {
  readonly objectFormat: string;
  /** An object id, or `ref: <name>`. */
  readonly head: string;
  readonly alternates?: readonly string[];
  /** The content of the `shallow` file of the repository whose objects it uses. */
  readonly shallow?: string | null;
  readonly refs?: Iterable<readonly [name: string, id: string]>;
  readonly config?: GitConfig;
  /** False to have it pass for the git folder of a clone. */
  readonly bare?: boolean;
}

/** Writes the few files that make a folder a bare repository. `git init` would cost a process. */
export function writeBareRepository(gitDir: string, repository: BareRepository): void {
  const { objectFormat, head, alternates, shallow, refs, config = [], bare = true } = repository;
  const write = (name: string, text: string): void => writeFileSync(join(gitDir, name), text);
  mkdirSync(join(gitDir, 'refs'), { recursive: true });
  if (alternates) {
    mkdirSync(join(gitDir, 'objects/info'), { recursive: true });
    write('objects/info/alternates', `${alternates.join('\n')}\n`);
  }
  const format: GitConfig =
    objectFormat === 'sha1'
      ? [['core.repositoryformatversion', '0']]
      : [
          ['core.repositoryformatversion', '1'],
          ['extensions.objectformat', objectFormat],
        ];
  write('config', [...format, ...config, ['core.bare', `${bare}`] as const].map(configLines).join(''));
  if (shallow) write('shallow', shallow);
  if (refs) write('packed-refs', packedRefs(refs));
  write('HEAD', `${head}\n`);
}

function configLines([key, value]: readonly [string, string]): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  const subsection = rest.length > 0 ? ` ${JSON.stringify(rest.join('.'))}` : '';
  return `[${section}${subsection}]\n\t${name} = ${JSON.stringify(value)}\n`;
}
