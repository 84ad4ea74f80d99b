import type { JsonObject } from '../../protocol/common.js';
import type { RegisterSkillBody, RegisterTaskTypeBody } from '../../protocol/ext.js';
import type { SkillContract, SkillImplementation } from '../../protocol/skills.js';
import type { Execution } from '../../protocol/task-types.js';
import {
  Anything,
  Choice,
  Flag,
  Free,
  Int,
  List,
  Name,
  Of,
  Optional,
  Pattern,
  Text,
  Texts,
} from '../http/fields.js';
import { BodyShape } from '../http/shapes.js';
import { CheckShape } from '../review/acceptance.js';

const Key = (): PropertyDecorator =>
  Pattern(/^[a-z0-9][a-z0-9._-]{0,62}$/, 'up to 63 lower-case letters, digits, dots, dashes or underscores');

class ExecutionShape extends BodyShape implements Execution {
  @Key() skill!: string;
  @Key() version!: string;
  @Optional() @Anything() inputs?: string | Record<string, string>;
}

class ArtifactRule extends BodyShape {
  @Key() key!: string;
  @Name(200) type!: string;
  @Optional() @Flag() required = true;
}

class InputRule extends ArtifactRule {
  @Optional() @Choice('parent') from = 'parent';
}

class OutputRule extends ArtifactRule {
  @Optional() @Texts(20, 200) mediaTypes: string[] = [];
  @Optional() @Choice('optional', 'required') content = 'optional';
}

class ArtifactRules extends BodyShape {
  @Optional() @List(50) @Of(InputRule) inputs?: InputRule[];
  @Optional() @List(50) @Of(OutputRule) outputs?: OutputRule[];
}

export class NewTaskType extends BodyShape implements RegisterTaskTypeBody {
  @Key() key!: string;
  @Optional() @Name(200) displayName?: string;
  @Optional() @Text(2000) description?: string;
  @Optional() @Text(65_536) instructions?: string;
  @Optional() @Free() fieldSchema?: JsonObject;
  @Optional() @Free() @Of(ExecutionShape) execution?: ExecutionShape;
  @Optional() @Free() @Of(ArtifactRules) artifactSchema?: ArtifactRules;
  @Optional() @List(50) @Of(CheckShape) acceptance?: CheckShape[];
}

class Auth extends BodyShape {
  @Name(200) audience!: string;
  @Optional() @Texts(50, 200) scopes: string[] = [];
}

class Implementation extends BodyShape implements SkillImplementation {
  @Key() protocol!: string;
  @Optional() @Text(2000) endpoint?: string;
  @Optional() @Text(2000) entrypoint?: string;
  @Optional() @Free() @Of(Auth) auth?: Auth;
}

class RetryPolicy extends BodyShape {
  @Optional() @Int(1, 10) maxAttempts?: number;
  @Optional() @Int(0, 3600) backoffSeconds?: number;
}

class Contract extends BodyShape implements SkillContract {
  @Free() inputs!: JsonObject;
  @Free() outputs!: JsonObject;
  @Optional() @Int(1, 86_400) timeoutSeconds?: number;
  @Optional() @Free() @Of(RetryPolicy) retryPolicy?: RetryPolicy;
  @Optional() @Choice('required', 'natural', 'none') idempotency?: SkillContract['idempotency'];
  @Optional() @Texts(50, 200) requiredPermissions?: string[];
  @Optional() @List(50) preconditions?: unknown[];
  @Optional() @List(50) postconditions?: unknown[];
  @Optional() @Free() costModel?: JsonObject;
  @Free() @Of(Implementation) implementation!: Implementation;
}

export class NewSkill extends BodyShape implements RegisterSkillBody {
  @Key() name!: string;
  @Key() version!: string;
  @Optional()
  @Choice('none', 'external_read', 'external_write')
  sideEffects?: RegisterSkillBody['sideEffects'];
  @Optional() @Choice('low', 'medium', 'high') riskLevel?: RegisterSkillBody['riskLevel'];
  @Free() @Of(Contract) contract!: Contract;
}
