import type { ParameterValues } from 'control-plane-agent/plugin';

// prettier-ignore
export const parameters = {
  binary: { type: 'string', required: true, source: 'both', description: "The agent's executable." },
  args: { type: 'list', source: 'both', description: 'Its arguments, such as `acp`.' },
  model: { type: 'string', description: "A value of the session's model option. Default: the agent's own choice." },
} as const;

export type Params = ParameterValues<typeof parameters>;
