import { type DynamicModule, Module } from '@nestjs/common';
import { PortabilityGuard } from './guard.js';
import { Redactor } from './redactor.js';
import { Secrets } from './secrets.js';

@Module({})
export class PortabilityModule {
  /** Makes `Redactor` and `PortabilityGuard` injectable everywhere. */
  static forRoot(redactor: Redactor): DynamicModule {
    return {
      module: PortabilityModule,
      global: true,
      providers: [
        { provide: Redactor, useValue: redactor },
        {
          provide: PortabilityGuard,
          inject: [Secrets],
          useFactory: (secrets: Secrets) => new PortabilityGuard(redactor, secrets),
        },
      ],
      exports: [Redactor, PortabilityGuard],
    };
  }
}
