import { randomUUID } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import writeFileAtomic from 'write-file-atomic';
import { Settings } from '../../config/settings.js';
import { hasCode, ifMissing, messageOf, SettingsError } from '../../errors/errors.js';
import { Secrets } from '../../portability/secrets.js';
import { Database, serverFolder } from '../store/database.js';
import { newKey, registerKey } from './keys.js';
import { LOCAL_PRINCIPALS, type LocalName } from './principals.js';

const USABLE_KEY = /^[\x21-\x7e]{24,200}$/;

function checked(text: string, source: string): string {
  const key = text.trim();
  if (USABLE_KEY.test(key)) return key;
  throw new SettingsError(`${source} does not hold a key: one line of 24 to 200 characters, without spaces.`);
}

/** The keys that lie in the data folder, for commands and runners on this machine. */
@Injectable()
export class LocalAccess implements OnModuleInit {
  private readonly folder: string;
  private keys: Promise<Record<LocalName, string>> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly secrets: Secrets,
    private readonly database: Database,
  ) {
    this.folder = serverFolder(settings);
  }

  async onModuleInit(): Promise<void> {
    await this.keyFor('operator');
  }

  async keyFor(name: LocalName): Promise<string> {
    this.keys ??= this.provideAll();
    return (await this.keys)[name];
  }

  /** The agent must have been applied. */
  async keyForAgent(agentKey: string): Promise<string> {
    const { principalId, key } = await this.database.view().agents.get({ key: agentKey });
    return this.provide(`agent-${key}`, principalId);
  }

  private async provideAll(): Promise<Record<LocalName, string>> {
    const { operatorKeyFile, runnerKeyFile } = this.settings.host;
    const suppliedOperator = await this.supplied(operatorKeyFile, 'CONTROL_PLANE_OPERATOR_KEY_FILE');
    const suppliedRunner = await this.supplied(runnerKeyFile, 'CONTROL_PLANE_RUNNER_KEY_FILE');
    if (suppliedOperator && suppliedOperator === suppliedRunner) {
      throw new SettingsError(
        'CONTROL_PLANE_OPERATOR_KEY_FILE and CONTROL_PLANE_RUNNER_KEY_FILE must hold different keys.',
      );
    }
    const [operator, runner, exec] = await Promise.all([
      this.provide('operator', LOCAL_PRINCIPALS.operator.id, suppliedOperator),
      this.provide('runner', LOCAL_PRINCIPALS.runner.id, suppliedRunner),
      this.provide('exec', LOCAL_PRINCIPALS.exec.id),
    ]);
    return { operator, runner, exec };
  }

  private async supplied(path: string | null, variable: string): Promise<string | undefined> {
    if (path === null) return undefined;
    const text = await readFile(path, 'utf8').catch((error: unknown) => {
      throw new SettingsError(`${variable} cannot be read: ${messageOf(error)}`);
    });
    return checked(text, variable);
  }

  /** Servers that share a database each have files of their own, told apart by the `installation` id. */
  private async provide(name: string, principalId: string, supplied?: string): Promise<string> {
    const path = join(this.folder, `${name}.key`);
    if (supplied) await writeFileAtomic(path, `${supplied}\n`, { mode: 0o600 });
    const key = checked(await this.readOrCreate(path, newKey), path);
    this.secrets.add(key);
    const installation = await this.readOrCreate(join(this.folder, 'installation'), randomUUID);
    await this.database.transact(async (uow) => {
      await uow.acquireLock('catalog');
      const ownSlot = `${installation.trim()}/${name}`;
      if (supplied) await uow.sql.deleteFrom('apiKeys').where('slot', '=', ownSlot).execute();
      await registerKey(uow, key, principalId, supplied ? `supplied/${name}` : ownSlot);
    });
    return key;
  }

  /** Linking a finished file lets exactly one of several first starts decide what it holds. */
  private async readOrCreate(path: string, make: () => string): Promise<string> {
    const existing = await readFile(path, 'utf8').catch(ifMissing);
    if (existing !== undefined) return existing;
    const draft = `${path}.${randomUUID()}`;
    try {
      await writeFile(draft, `${make()}\n`, { mode: 0o600, flush: true });
      await link(draft, path);
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    } finally {
      await rm(draft, { force: true });
    }
    return readFile(path, 'utf8');
  }
}
