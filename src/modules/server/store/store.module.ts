import { Global, Module } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { Log } from '../../logging/log.js';
import { Clock } from '../clock.js';
import { Database } from './database.js';

const open = (settings: Settings, log: Log, clock: Clock): Promise<Database> =>
  Database.open(settings, log, clock);

@Global()
@Module({
  providers: [Clock, { provide: Database, inject: [Settings, Log, Clock], useFactory: open }],
  exports: [Clock, Database],
})
export class StoreModule {}
