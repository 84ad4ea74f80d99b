import { Injectable } from '@nestjs/common';
import type { FastifyInstance } from 'fastify';
import { Counter, Histogram, Registry } from 'prom-client';
import type { Metrics } from '../../config/readiness.js';

const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10];

/** Counts the requests to the API. A route is its pattern, so no caller can add labels. */
@Injectable()
export class RequestMetrics {
  private readonly registry = new Registry();
  private readonly requests = new Counter({
    name: 'cpa_http_requests_total',
    help: 'Answered requests to the API.',
    labelNames: ['method', 'route', 'status'],
    registers: [this.registry],
  });
  private readonly durations = new Histogram({
    name: 'cpa_http_request_duration_seconds',
    help: 'Time from a request to the end of its answer.',
    buckets: SECONDS,
    registers: [this.registry],
  });

  follow(fastify: FastifyInstance): void {
    fastify.addHook('onResponse', ({ method, routeOptions: { url } }, reply, done) => {
      if (url?.startsWith('/api/')) {
        const route = url.replace(/\(.*?\)/g, '').replace('::', ':');
        this.requests.inc({ method, route, status: reply.statusCode });
        this.durations.observe(reply.elapsedTime / 1000);
      }
      done();
    });
  }

  collect(): Promise<Metrics> {
    return this.registry.getMetricsAsJSON();
  }
}
