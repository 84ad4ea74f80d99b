import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Settings } from '../../config/settings.js';
import { messageOf, SettingsError } from '../../errors/errors.js';
import type { Engine, EngineOptions } from './engine.js';

export function serverFolder({ host }: Settings): string {
  return join(host.dataDir, 'server');
}

export function sqliteFile(settings: Settings): string {
  return join(serverFolder(settings), 'control-plane.db');
}

/** For people. It leaves out the user, the password and the query, where a password may be too. */
export function databaseName(settings: Settings): string {
  const { databaseUrl } = settings.host;
  if (!databaseUrl) return `SQLite in ${sqliteFile(settings)}`;
  const [, place = ''] =
    /^[^:]+:\/\/(?:.*@)?([^?#]*)/s.exec(databaseUrl.replace(/[?&]password=.*/s, '')) ?? [];
  return `PostgreSQL at ${place || 'its default address'}`;
}

/** PostgreSQL is not connected to before the first query. */
export async function openEngine(settings: Settings, options: EngineOptions): Promise<Engine> {
  const url = settings.host.databaseUrl;
  // Any other blank variable counts as unset. This one would swap the database for a new one.
  if (!url && settings.environment.CONTROL_PLANE_DATABASE_URL !== undefined)
    throw new SettingsError(
      'CONTROL_PLANE_DATABASE_URL is empty. Give it the address of PostgreSQL, or unset it to use SQLite.',
    );
  if (url) return new (await import('./postgres.js')).Postgres(url, options);
  await mkdir(serverFolder(settings), { recursive: true, mode: 0o700 });
  return (await import('./sqlite.js')).openSqlite(sqliteFile(settings));
}

/** A host with several addresses fails with an error for each, and no message of its own. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

export function cannotOpen(settings: Settings, error: unknown): SettingsError {
  if (error instanceof SettingsError) return error;
  const place = settings.host.databaseUrl
    ? 'at CONTROL_PLANE_DATABASE_URL'
    : `in ${serverFolder(settings)} (CONTROL_PLANE_DATA_DIR)`;
  return new SettingsError(`The database ${place} cannot be opened: ${causeOf(error)}`);
}
