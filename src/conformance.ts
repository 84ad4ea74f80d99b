/** `control-plane-agent/conformance`: the checks that a plugin's author runs on it. */
export * from './modules/adapter/conformance/index.js';
export * from './modules/forge/conformance/index.js';
