import { Global, Module } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { Log } from '../../logging/log.js';
import { Clock } from '../clock.js';
import { Database } from './database.js';
import { JobLeases } from './job-leases.js';

const open = (settings: Settings, log: Log, clock: Clock): Promise<Database> =>
  Database.open(settings, log, clock);

@Global()
@Module({
  providers: [Clock, { provide: Database, inject: [Settings, Log, Clock], useFactory: open }, JobLeases],
  exports: [Clock, Database, JobLeases],
})
export class StoreModule {}
