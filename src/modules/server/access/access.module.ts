import { Module } from '@nestjs/common';
import { Authenticator } from './authenticator.js';
import { LocalAccess } from './local-access.js';

@Module({ providers: [Authenticator, LocalAccess], exports: [Authenticator, LocalAccess] })
export class AccessModule {}
