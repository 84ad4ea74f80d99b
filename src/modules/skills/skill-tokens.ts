import { Injectable } from '@nestjs/common';
import { SkillFailure } from '../adapter/api/skill-protocol.js';
import { messageOf, SettingsError } from '../errors/errors.js';
import { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import type { SkillImplementation } from '../protocol/skills.js';

/** Tokens for skills' services: only for audiences that the operator lists, and only over https. */
@Injectable()
export class SkillTokens {
  constructor(
    settings: Settings,
    private readonly profile: Profile,
    private readonly client: ControlPlaneClient,
  ) {
    const own = ['control-plane', 'iam', settings.iam.audience.toLowerCase()];
    const reserved = profile.skills.audiences.find((audience) => own.includes(audience.toLowerCase()));
    if (reserved) {
      throw new SettingsError(
        `A token for ${reserved} would give a skill the runner's own authority. Take it out of the skills' audiences.`,
      );
    }
  }

  audiences(): string[] {
    return [...this.profile.skills.audiences];
  }

  checkAudience(implementation: SkillImplementation): SkillFailure | null {
    const audience = tokenRequest(implementation)?.audience;
    if (!audience || this.profile.skills.audiences.includes(audience)) return null;
    return new SkillFailure('audience_not_allowed', `This runner gives out no token for ${audience}.`, {
      retryable: true,
    });
  }

  /** For an implementation that has passed `checkAudience`. */
  async tokenFor(implementation: SkillImplementation, signal: AbortSignal): Promise<string | null> {
    const request = tokenRequest(implementation);
    if (!request) return null;
    if (URL.parse(implementation.endpoint ?? '')?.protocol !== 'https:') {
      throw new SkillFailure(
        'insecure_endpoint',
        'The skill needs a token, and a token is sent only over https.',
      );
    }
    try {
      return await this.client.credentialFor(request.audience, request.scopes).token(signal);
    } catch (error) {
      throw new SkillFailure('executor_auth_unavailable', messageOf(error), { retryable: true });
    }
  }
}

/** A process on this host has no use for a bearer token. */
function tokenRequest({ protocol, endpoint, auth }: SkillImplementation): SkillImplementation['auth'] {
  return protocol === 'local' || endpoint?.startsWith('stdio:') || !auth?.audience ? null : auth;
}
