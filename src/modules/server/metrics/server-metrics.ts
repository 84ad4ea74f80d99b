import { Injectable } from '@nestjs/common';
import type { Metrics } from '../../config/readiness.js';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { Database } from '../store/database.js';
import { RequestMetrics } from './request-metrics.js';
import { storedMetrics } from './stored-metrics.js';

/** The server's figures for Prometheus. */
@Injectable()
export class ServerMetrics {
  /** Each is read on its own, so that those of the process outlast an outage of the database. */
  readonly sources: (() => Promise<Metrics>)[];

  constructor(database: Database, requests: RequestMetrics) {
    // Anyone may ask, so those who ask together share one reading.
    const reading = new SingleFlight<Metrics>();
    this.sources = [() => requests.collect(), () => reading.run(() => storedMetrics(database.view()))];
  }
}
