import { Module } from '@nestjs/common';
import { ContainedProcesses } from './contained-processes.js';
import { HostSandbox } from './sandbox/host-sandbox.js';
import { Sandbox } from './sandbox/sandbox.js';

@Module({
  providers: [ContainedProcesses, { provide: Sandbox, useClass: HostSandbox }],
  exports: [ContainedProcesses, Sandbox],
})
export class ProcessModule {}
