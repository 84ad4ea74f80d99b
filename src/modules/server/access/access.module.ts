import { Module } from '@nestjs/common';
import { Authenticator } from './authenticator.js';
import { LocalAccess } from './local-access.js';
import { WrongKeys } from './wrong-keys.js';

@Module({ providers: [Authenticator, LocalAccess, WrongKeys], exports: [Authenticator, LocalAccess] })
export class AccessModule {}
