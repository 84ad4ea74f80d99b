import { type DynamicModule, Module } from '@nestjs/common';
import { PortabilityModule } from '../portability/portability.module.js';
import { ControlPlaneClient } from './control-plane-client.js';

@Module({})
export class ControlPlaneModule {
  /** Makes the client injectable everywhere, and with it the `Redactor` that it uses. */
  static forRoot(client: ControlPlaneClient): DynamicModule {
    return {
      module: ControlPlaneModule,
      global: true,
      imports: [PortabilityModule.forRoot(client.redactor)],
      providers: [{ provide: ControlPlaneClient, useValue: client }],
      exports: [ControlPlaneClient],
    };
  }
}
