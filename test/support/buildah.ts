import { chmodSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { listPids, liveProcess, sendSignal } from '../../src/modules/process/linux/process-table.js';
import { toolsFolder } from './tools.js';

const CERTIFICATES = '/etc/host-certificates.crt';

export interface ContainerOptions {
  /** As `uid:gid`. */
  readonly user?: string;
  readonly env?: Record<string, string>;
  /** Host paths, by their path in the container. */
  readonly volumes?: Record<string, string>;
}

/** Buildah passes no signal on, so what it has started would outlive it. */
function killWithDescendants(root: number) {
  const processes = listPids().flatMap((pid) => liveProcess(pid) ?? []);
  const family = new Set([root]);
  for (const member of family)
    for (const { pid, parent } of processes) if (parent === member) family.add(pid);
  for (const pid of family) sendSignal(pid, 'SIGKILL');
}

/** Builds and runs images with no engine and no registry, in a store under `folder`. It needs root. */
export async function openImageStore(folder: string) {
  const store = [`--root=${folder}/store`, `--runroot=${folder}/run`, '--storage-driver=overlay'];
  const options = {
    env: { PATH: process.env.PATH, HOME: folder, BUILDAH_ISOLATION: 'chroot' },
    extendEnv: false,
  };
  const buildah = async (...args: string[]) => (await execa('buildah', [...store, ...args], options)).stdout;
  const npmSetting = async (name: string) => (await execa('npm', ['config', 'get', name])).stdout;
  const [cache, registry] = await Promise.all([npmSetting('cache'), npmSetting('registry')]);

  const base = await buildah('from', 'scratch');
  await execa('cp', ['-aT', join(toolsFolder('image-base'), 'root'), await buildah('mount', base)]);
  const variables = [
    'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
    `NODE_EXTRA_CA_CERTS=${CERTIFICATES}`,
    `npm_config_registry=${registry}`,
    'npm_config_prefix=/usr/local',
    'npm_config_prefer_offline=true',
  ];
  await buildah('config', ...variables.map((pair) => `--env=${pair}`), base);
  await buildah('commit', '--rm', base, 'localhost/base');

  // A stand-in for the image of uv's makers, which has the two programs and nothing else.
  const uv = await buildah('from', 'scratch');
  const programs = ['uv', 'uvx'].map((name) => join(toolsFolder('package-managers'), 'conda/bin', name));
  await execa('cp', [...programs, await buildah('mount', uv)]);
  await buildah('commit', '--rm', uv, 'localhost/uv');

  const build = (name: string, context: string, ...flags: string[]) =>
    buildah(
      'bud',
      '--format=docker',
      '--pull-never',
      '--jobs=2',
      // Under buildah's own limit, npm runs out of descriptors.
      '--ulimit=nofile=4096:4096',
      `--volume=${cache}:/root/.npm`,
      `--tag=localhost/${name}`,
      ...flags,
      context,
    );

  async function container(name: string, { user, env = {}, volumes = {} }: ContainerOptions) {
    const id = await buildah('from', '--pull-never', `localhost/${name}`);
    const { config } = JSON.parse(await buildah('inspect', '--type=image', `localhost/${name}`)).Docker;
    // Buildah would lay a volume of its own over one that is given.
    await buildah('config', ...Object.keys(volumes).map((path) => `--volume=${path}-`), id);
    const flags = [
      '--cap-drop=ALL',
      ...(user ? [`--user=${user}`] : []),
      ...Object.entries(env).map(([key, value]) => `--env=${key}=${value}`),
      ...Object.entries(volumes).map(([inside, outside]) => `--volume=${outside}:${inside}`),
    ];
    /** It is killed when the test ends, if it still runs. */
    const exec = async (...command: string[]) => {
      // Buildah can drop the end of what a command prints, so that goes to files.
      const output = mkdtempSync(join(folder, 'output-'));
      chmodSync(output, 0o777);
      const wrapped = ['sh', '-c', 'exec "$@" >/output/out 2>/output/err', 'sh', ...command];
      const args = [...store, 'run', ...flags, `--volume=${output}:/output`, id, '--', ...wrapped];
      const child = execa('buildah', args, { ...options, reject: false, input: '' });
      onTestFinished(async () => {
        if (child.exitCode === null && child.signalCode === null) killWithDescendants(child.pid!);
        await child;
      });
      const { exitCode, stderr } = await child;
      const read = (name: string) => readFileSync(join(output, name), { encoding: 'utf8', flag: 'a+' });
      return { exitCode, stdout: read('out'), stderr: read('err') + stderr };
    };
    const start = (...args: string[]) => exec(...config.Entrypoint, ...args);
    return { config, exec, start };
  }

  /** Fills `folder` as an engine fills a new volume: with what the image has at `path`, owners and modes included. */
  async function newVolume(name: string, path: string, folder: string) {
    const root = await buildah('mount', await buildah('from', '--pull-never', `localhost/${name}`));
    await execa('cp', ['-aT', join(root, path), folder]);
    return folder;
  }

  const close = async () => {
    await buildah('rm', '--all');
    await execa('umount', [`${folder}/store/overlay`], { reject: false });
  };
  return { build, container, newVolume, close };
}
