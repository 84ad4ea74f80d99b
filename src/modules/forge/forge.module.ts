import { Module } from '@nestjs/common';
import { PluginsModule } from '../adapter/plugins.module.js';
import { MirrorModule } from '../mirror/mirror.module.js';
import { ForgeCredentials } from './forge-credentials.js';
import { Forges } from './forges.js';

@Module({ imports: [MirrorModule, PluginsModule], providers: [ForgeCredentials, Forges], exports: [Forges] })
export class ForgeModule {}
