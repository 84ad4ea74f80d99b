import { spawn } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** A tmpfs at `path`, in a mount namespace of its own that outlives the daemons started in it. */
export async function mountSmallDisk(path: string, megabytes: number) {
  mkdirSync(path);
  const namespaces = process.getuid!() === 0 ? [] : ['--user', '--map-current-user', '--keep-caps'];
  const mount = `mount -t tmpfs -o size=${megabytes}m,mode=700 tmpfs "$0" && echo mounted && exec cat`;
  const holder = spawn('unshare', [...namespaces, '--mount', 'sh', '-c', mount, path]);
  await new Promise((resolve, reject) => {
    holder.stdout.once('data', resolve);
    holder.once('exit', async () =>
      reject(new Error(`No tmpfs could be mounted: ${await text(holder.stderr)}`)),
    );
  });
  const outside = (inside: string) => join(`/proc/${holder.pid}/root`, inside);
  const ballast = outside(join(path, 'ballast'));
  const chunk = Buffer.alloc(megabytes << 20);
  return {
    pid: holder.pid!,
    /** The command that starts another where the disk is mounted. */
    enter: [
      'nsenter',
      `--target=${holder.pid}`,
      '--mount',
      ...(namespaces.length ? ['--user', '--preserve-credentials'] : []),
    ],
    /** The path by which this process reaches one inside the namespace. */
    outside,
    fill() {
      try {
        writeFileSync(ballast, chunk, { flag: 'a' });
      } catch (error: any) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(ballast, { force: true }),
    unmount: () => void holder.stdin.end(),
  };
}

export type SmallDisk = Awaited<ReturnType<typeof mountSmallDisk>>;
