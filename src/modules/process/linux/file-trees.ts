import { execa } from 'execa';

/** Runs GNU `find` below `folder`, on one file system. Each character of the answer is one byte. */
export async function findEntries(folder: string, expression: readonly string[]): Promise<string> {
  // In another locale, patterns are slower and can miss a name that is not valid in its encoding.
  const env = { LC_ALL: 'C' };
  const options = { cwd: folder, env, encoding: 'latin1', maxBuffer: 1 << 28, stdin: 'ignore' } as const;
  return (await execa('find', ['.', '-mindepth', '1', '-xdev', ...expression], options)).stdout;
}

/** A deletion shows as a change of its folder. */
export async function changedSince(folder: string, time: Date): Promise<boolean> {
  const args = `. -name .git -prune -o -newerct @${time.getTime() / 1000} -print -quit`.split(' ');
  return Boolean((await execa('find', args, { cwd: folder, reject: false })).stdout);
}

/** Files that vanish or cannot be read while `du` runs make it fail, and its total is still good. */
export async function sizeOf(...folders: string[]): Promise<number> {
  const { stdout } = await execa('du', ['-sxck', '--', ...folders], { lines: true, reject: false });
  return 1024 * (parseInt(stdout.at(-1) ?? '') || 0);
}

/** `rm` is several times faster than `fs.rm`. Read-only folders, as Go's module cache has, need a second pass. */
export async function deleteTree(...paths: string[]): Promise<void> {
  const script = 'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }';
  const { failed } = await execa('/bin/sh', ['-c', script, 'rm', ...paths], {
    stdio: 'ignore',
    reject: false,
  });
  if (failed) throw new Error(`Not all of ${paths.join(', ')} can be deleted.`);
}
