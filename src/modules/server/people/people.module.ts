import { Module } from '@nestjs/common';
import { AuditTrail } from './audit-trail.js';
import { AuditController } from './audit.controller.js';
import { PeopleController } from './people.controller.js';

@Module({ controllers: [AuditController, PeopleController], providers: [AuditTrail] })
export class PeopleModule {}
