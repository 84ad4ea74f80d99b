import { randomUUID } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import writeFileAtomic from 'write-file-atomic';
import { Settings } from '../../config/settings.js';
import { hasCode, ifMissing, messageOf, SettingsError } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Secrets } from '../../portability/secrets.js';
import { Database } from '../store/database.js';
import { serverFolder } from '../store/open-engine.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { newKey, registerKey } from './keys.js';
import {
  RENEW_SECONDS,
  removeLapsedKeys,
  removeAbandonedKeys,
  renewKeys,
  withdrawUnusedKeys,
} from './own-keys.js';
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
  private readonly isShared: boolean;
  /** By slot. */
  private readonly own = new Map<string, { key: string; principalId: string }>();
  private lastRenewalWorked = true;
  private keys: Promise<Record<LocalName, string>> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly secrets: Secrets,
    private readonly database: Database,
    private readonly log: Log,
  ) {
    this.isShared = settings.host.databaseUrl !== null;
    this.folder = serverFolder(settings);
  }

  async onModuleInit(): Promise<void> {
    await this.keyFor('operator');
    // A pod that is killed again and again never reaches its first renewal.
    if (this.isShared) await this.withKeys(removeAbandonedKeys);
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

  /** See own-keys.ts. After an outage of the database, the other servers get a round to renew theirs. */
  @Interval(RENEW_SECONDS * 1000)
  async renew(): Promise<void> {
    try {
      const installation = await this.installation();
      await this.withKeys(async (uow) => {
        if (this.isShared) {
          for (const [slot, { key, principalId }] of this.own)
            if (!(await uow.apiKeys.newest({ slot }))) await registerKey(uow, key, principalId, slot);
          await renewKeys(uow, installation);
        }
        if (this.lastRenewalWorked) await removeLapsedKeys(uow, installation);
      });
      this.lastRenewalWorked = true;
    } catch (err) {
      this.lastRenewalWorked = false;
      this.log.debug('The keys of the data folder were not renewed', { err });
    }
  }

  /** For a server that stops. What it cannot withdraw lapses later. */
  async withdraw(): Promise<void> {
    if (!this.isShared) return;
    this.own.clear();
    await this.installation()
      .then((installation) => this.withKeys((uow) => withdrawUnusedKeys(uow, installation)))
      .catch((err: unknown) => this.log.debug('The keys of the data folder were not withdrawn', { err }));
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

  private async provide(name: string, principalId: string, supplied?: string): Promise<string> {
    const path = join(this.folder, `${name}.key`);
    if (supplied) await writeFileAtomic(path, `${supplied}\n`, { mode: 0o600 });
    const key = checked(await this.readOrCreate(path, newKey), path);
    this.secrets.add(key);
    const installation = await this.installation();
    const ownSlot = `${installation}/${name}`;
    const isNew = await this.withKeys(async (uow) => {
      if (supplied) await uow.sql.deleteFrom('apiKeys').where('slot', '=', ownSlot).execute();
      const registered = await registerKey(uow, key, principalId, supplied ? `supplied/${name}` : ownSlot);
      if (this.isShared) await renewKeys(uow, installation);
      return registered;
    });
    if (!supplied) this.own.set(ownSlot, { key, principalId });
    if (isNew) this.log.info('A key was issued', { file: `${name}.key` });
    return key;
  }

  /** Servers that share a database each have files of their own, told apart by this id. */
  private async installation(): Promise<string> {
    return (await this.readOrCreate(join(this.folder, 'installation'), randomUUID)).trim();
  }

  private withKeys<Result>(change: (uow: UnitOfWork) => Promise<Result>): Promise<Result> {
    return this.database.transact(async (uow) => {
      await uow.acquireLock('catalog');
      return change(uow);
    });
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
