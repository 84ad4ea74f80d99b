import { Module } from '@nestjs/common';
import { TestServices } from './test-services.js';

@Module({ providers: [TestServices], exports: [TestServices] })
export class TestServicesModule {}
