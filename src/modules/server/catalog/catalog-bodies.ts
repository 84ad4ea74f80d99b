import type { JsonObject } from '../../protocol/common.js';
import type { RegisterSkillBody, RegisterTaskTypeBody } from '../../protocol/ext.js';
import type { SkillContract, SkillImplementation } from '../../protocol/skills.js';
import type { Execution } from '../../protocol/task-types.js';
import {
  Anything,
  Choice,
  Flag,
  Int,
  List,
  Name,
  Nested,
  Optional,
  Pattern,
  PlainObject,
  Text,
} from '../../validation/fields.js';
import { CheckDto } from '../review/acceptance.js';

const Key = (): PropertyDecorator =>
  Pattern(/^[a-z0-9][a-z0-9._-]{0,62}$/, 'up to 63 lower-case letters, digits, dots, dashes or underscores');

class ExecutionDto implements Execution {
  @Key() skill!: string;
  @Key() version!: string;
  @Optional() @Anything() inputs?: string | Record<string, string>;
}

class ArtifactRule {
  @Key() key!: string;
  @Name(200) type!: string;
  @Optional() @Flag() required = true;
}

class InputRule extends ArtifactRule {
  @Optional() @Choice('parent') from = 'parent';
}

class OutputRule extends ArtifactRule {
  @Optional() @List(Text(200), 20) mediaTypes: string[] = [];
  @Optional() @Choice('optional', 'required') content = 'optional';
}

class ArtifactRules {
  @Optional() @List(Nested(InputRule), 50) inputs?: InputRule[];
  @Optional() @List(Nested(OutputRule), 50) outputs?: OutputRule[];
}

export class NewTaskType implements RegisterTaskTypeBody {
  @Key() key!: string;
  @Optional() @Name(200) displayName?: string;
  @Optional() @Text(2000) description?: string;
  @Optional() @Text(65_536) instructions?: string;
  @Optional() @PlainObject() fieldSchema?: JsonObject;
  @Optional() @Nested(ExecutionDto) execution?: ExecutionDto;
  @Optional() @Nested(ArtifactRules) artifactSchema?: ArtifactRules;
  @Optional() @List(Nested(CheckDto), 50) acceptance?: CheckDto[];
}

class Auth {
  @Name(200) audience!: string;
  @Optional() @List(Text(200), 50) scopes: string[] = [];
}

class Implementation implements SkillImplementation {
  @Key() protocol!: string;
  @Optional() @Text(2000) endpoint?: string;
  @Optional() @Text(2000) entrypoint?: string;
  @Optional() @Nested(Auth) auth?: Auth;
}

class RetryPolicy {
  @Optional() @Int(1, 10) maxAttempts?: number;
  @Optional() @Int(0, 3600) backoffSeconds?: number;
}

class Contract implements SkillContract {
  @PlainObject() inputs!: JsonObject;
  @PlainObject() outputs!: JsonObject;
  @Optional() @Int(1, 86_400) timeoutSeconds?: number;
  @Optional() @Nested(RetryPolicy) retryPolicy?: RetryPolicy;
  @Optional() @Choice('required', 'natural', 'none') idempotency?: SkillContract['idempotency'];
  @Optional() @List(Text(200), 50) requiredPermissions?: string[];
  @Optional() @List(Anything(), 50) preconditions?: unknown[];
  @Optional() @List(Anything(), 50) postconditions?: unknown[];
  @Optional() @PlainObject() costModel?: JsonObject;
  @Nested(Implementation) implementation!: Implementation;
}

export class NewSkill implements RegisterSkillBody {
  @Key() name!: string;
  @Key() version!: string;
  @Optional()
  @Choice('none', 'external_read', 'external_write')
  sideEffects?: RegisterSkillBody['sideEffects'];
  @Optional() @Choice('low', 'medium', 'high') riskLevel?: RegisterSkillBody['riskLevel'];
  @Nested(Contract) contract!: Contract;
}
