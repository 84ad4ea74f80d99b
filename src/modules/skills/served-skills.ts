import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type SkillCaller, SkillFailure } from '../adapter/api/skill-protocol.js';
import { PluginRegistry } from '../adapter/plugin-registry.js';
import { messageOf, SettingsError } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { namesMergeSkill } from '../config/merge-skill.js';
import { Profile } from '../config/profile.js';
import type { ClaimInvocationBody, SkillImplementation } from '../protocol/skills.js';
import { MergeCaller } from './merge-caller.js';
import { SkillHosting } from './skill-host.js';
import { SkillTokens } from './skill-tokens.js';

/** The skills that this runner can call, and why it cannot call another. */
@Injectable()
export class ServedSkills implements OnModuleInit {
  private readonly callers = new Map<string, SkillCaller>();

  constructor(
    private readonly profile: Profile,
    private readonly log: Log,
    private readonly plugins: PluginRegistry,
    private readonly hosting: SkillHosting,
    private readonly tokens: SkillTokens,
    private readonly merge: MergeCaller,
  ) {}

  async onModuleInit(): Promise<void> {
    for (const name of new Set(this.profile.skills.protocols)) {
      const caller = await this.open(name);
      if (caller && caller.entrypoints?.length !== 0) this.callers.set(name, caller);
      else
        this.log.warn('A skill protocol is off, because no skill, origin or server is set for it', {
          protocol: name,
        });
    }
  }

  protocols(): string[] {
    return [...this.callers.keys()];
  }

  /** What a claim declares, so that it is handed only calls that fit. */
  offer(): ClaimInvocationBody {
    return {
      protocols: this.protocols(),
      localEntrypoints: [...(this.callers.get('local')?.entrypoints ?? [])],
      httpOrigins: [...(this.callers.get('http')?.endpoints ?? [])],
      mcpEndpoints: [...(this.callers.get('mcp')?.endpoints ?? [])],
      audiences: this.tokens.audiences(),
    };
  }

  /** The Control Plane is not trusted to keep to the offer, so each call is checked against it. */
  callerFor(implementation: SkillImplementation): SkillCaller | SkillFailure {
    const { protocol, entrypoint, endpoint } = implementation;
    const caller = this.callers.get(protocol);
    if (!caller) return refusal('protocol_not_supported', `This runner does not serve ${protocol} skills.`);
    if (caller.entrypoints && !caller.entrypoints.includes(entrypoint ?? '')) {
      return refusal('entrypoint_not_installed', `This runner does not have ${entrypoint}.`);
    }
    const endpointFault = caller.endpoints && checkEndpoint(protocol, endpoint ?? '', caller.endpoints);
    return endpointFault ?? this.tokens.checkAudience(implementation) ?? caller;
  }

  private async open(name: string): Promise<SkillCaller | null> {
    const protocol = this.plugins.skillProtocol(name);
    try {
      const caller = await protocol.open(this.hosting.host());
      const merges = name === 'local' && this.profile.skills.local.some(namesMergeSkill);
      return merges && caller ? this.merge.addTo(caller) : caller;
    } catch (error) {
      throw new SettingsError(`The skill protocol ${name} cannot start. ${messageOf(error)}`);
    }
  }
}

function checkEndpoint(protocol: string, endpoint: string, allowed: readonly string[]): SkillFailure | null {
  if (allowed.includes(endpoint)) return null;
  if (protocol === 'mcp' && endpoint.startsWith('stdio:')) {
    return refusal('mcp_server_unknown', `CONTROL_PLANE_SKILLS_MCP_SERVERS has no ${endpoint.slice(6)}.`);
  }
  const url = URL.parse(endpoint);
  const usable = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  if (!usable && protocol === 'mcp') {
    return new SkillFailure(
      'mcp_endpoint_invalid',
      'An MCP endpoint is stdio:<name> or an HTTP address with no password.',
    );
  }
  if (usable && allowed.includes(url.origin)) return null;
  return refusal(
    'endpoint_not_allowed',
    `The endpoint is not at one of this runner's allowed ${protocol} origins.`,
  );
}

/** Another runner may have what this one lacks. */
function refusal(code: string, message: string): SkillFailure {
  return new SkillFailure(code, message, { retryable: true });
}
