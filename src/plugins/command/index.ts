import {
  API_VERSION,
  defineAdapter,
  definePlugin,
  passedProviders,
  TurnFailure,
} from 'control-plane-agent/plugin';

const command = defineAdapter({
  name: 'command',
  description: 'Runs a shell line in the copy, with the prompt on stdin. Its stdout is the summary.',
  parameters: {
    command: {
      type: 'string',
      required: true,
      source: 'both',
      variable: 'CONTROL_PLANE_COMMAND',
      description: 'The shell line to run.',
    },
  },
  providers: passedProviders,

  async run(turn) {
    const args = ['-c', turn.params.command];
    const { exitCode, stdout, stderr } = await turn.exec({ command: '/bin/sh', args, input: turn.prompt });
    turn.trace.message(stdout);
    if (exitCode === 0) return;
    throw new TurnFailure(
      'failed',
      `The command exited with status ${exitCode}${stderr ? `: ${stderr}` : '.'}`,
    );
  },
});

export default definePlugin({ apiVersion: API_VERSION, adapters: [command] });
