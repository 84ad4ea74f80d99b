import { Module } from '@nestjs/common';
import { RequestMetrics } from './request-metrics.js';
import { ServerMetrics } from './server-metrics.js';

@Module({ providers: [RequestMetrics, ServerMetrics], exports: [ServerMetrics] })
export class MetricsModule {}
