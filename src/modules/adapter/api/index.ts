/** `control-plane-agent/plugin`: all that a plugin may import from the host. */
export * from './adapter.js';
export * from './content-text.js';
export * from './forge.js';
export * from './forge-api.js';
export * from './forge-helpers.js';
export * from './model-provider.js';
export * from './parameter.js';
export * from './plugin.js';
export * from './plugin-host.js';
export * from './skill-protocol.js';
export * from './turn.js';
export * from './turn-failure.js';
