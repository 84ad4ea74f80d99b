import type { Command } from 'commander';
import type { ManifestOptions } from '../agent/print-manifest.js';
import { jsonFlag, repeated } from './flags.js';
import { withClient } from './with-client.js';

const FILE = 'an Agent description in YAML or JSON; - is standard input';

export function addAgentCommands(program: Command): void {
  const agent = program.command('agent').description('apply Agent descriptions, and deploy them');

  agent
    .command('apply')
    .description('store a description; on the built-in server a new agent gets its key')
    .requiredOption('-f, --file <file>', FILE)
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../agent/apply-agent.js')).applyAgent));

  agent
    .command('list')
    .description("list the server's agents")
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../agent/manage-agents.js')).listAgents));

  agent
    .command('key')
    .description("issue a further key for an agent's runners, and print it")
    .argument('<agent>', "the agent's name: `key` in its description")
    .option('--revoke-others', 'withdraw the keys that it had')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../agent/manage-agents.js')).printKey));

  agent
    .command('retire')
    .description('stop an agent for good; its name cannot be used again')
    .argument('<agent>', "the agent's name: `key` in its description")
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../agent/manage-agents.js')).retireAgent));

  agent
    .command('manifest')
    .description("print a Kubernetes StatefulSet for an agent's runners")
    .argument('<file>', FILE)
    .option('--image <image>', "the runner's image (default: spec.executor.image)")
    .requiredOption('--server <url>', 'the Control Plane, as pods reach it')
    .option('-n, --namespace <name>', 'the namespace')
    .option('--storage <size>', "each replica's volume", '20Gi')
    .option('--storage-class <name>', "the volumes' class")
    .option('--forge-secret <name>', 'the Secret that holds forge-token', 'forge-token')
    .option('--env <NAME=VALUE>', 'a further variable, not a secret; repeatable', repeated)
    .addOption(jsonFlag())
    .action(async (file: string, options: ManifestOptions, command: Command) => {
      const { commandSettings } = await import('../command-settings.js');
      const { printManifest } = await import('../agent/print-manifest.js');
      await printManifest(commandSettings(command), file, options);
    });
}
