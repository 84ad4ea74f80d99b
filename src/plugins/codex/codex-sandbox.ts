import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Launcher, type ProcessOptions, TurnFailure } from 'control-plane-agent/plugin';

export const SANDBOXES = ['read-only', 'workspace-write', 'danger-full-access'] as const;

export type Sandbox = (typeof SANDBOXES)[number];

const CACHES = [
  '.cache',
  '.npm',
  '.cargo/registry',
  '.cargo/git',
  'go/pkg',
  '.m2/repository',
  '.gradle/caches',
];

/** Codex's sandbox needs user namespaces, which many containers forbid, and mounts, which Landlock does. There each of its commands would fail. */
export async function chooseSandbox(
  launcher: Launcher<unknown>,
  program: ProcessOptions,
  wanted: Sandbox | undefined,
): Promise<Sandbox> {
  if (wanted === 'danger-full-access') return wanted;
  const { stderr } = await launcher.exec({ ...program, args: ['sandbox', '--', 'true'] });
  const refusal = /^(bwrap|error building bubblewrap command): .*/m.exec(stderr)?.[0];
  if (!refusal) return wanted ?? 'workspace-write';
  if (!wanted) return 'danger-full-access';
  const fix = 'Allow user namespaces, or set the sandbox to danger-full-access.';
  throw new TurnFailure('misconfigured', `Codex's sandbox ${wanted} cannot start here (${refusal}). ${fix}`);
}

/** A toolchain that cannot write its cache cannot run the repository's tests. */
export function cacheFolders(home: string | undefined): string[] {
  return home ? CACHES.map((name) => join(home, name)).filter((folder) => existsSync(folder)) : [];
}
