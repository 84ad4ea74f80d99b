import type { IncomingMessage, ServerResponse } from 'node:http';
import { Module } from '@nestjs/common';
import { LoggerModule, type Params } from 'nestjs-pino';
import { Log } from './log.js';

/** Runners poll, so requests are logged at the level `debug` alone. No header and no query is, since they hold keys. */
function requestLogging({ pino }: Log): Params {
  // Nest's own news, such as each route that it maps, is of no use to an operator.
  if (!pino.isLevelEnabled('debug'))
    return {
      pinoHttp: { logger: pino.child({}, { level: pino.isLevelEnabled('warn') ? 'warn' : pino.level }) },
      forRoutes: [],
    };
  const serializers = {
    req: ({ id, method, url }: IncomingMessage) => ({ id, method, path: url?.split('?')[0] }),
    res: ({ statusCode }: ServerResponse) => ({ statusCode }),
  };
  return { pinoHttp: { logger: pino, useLevel: 'debug', serializers }, forRoutes: ['{*path}'] };
}

/** Sends requests, and Nest's own warnings, to the process's log. */
@Module({ imports: [LoggerModule.forRootAsync({ inject: [Log], useFactory: requestLogging })] })
export class LoggingModule {}
