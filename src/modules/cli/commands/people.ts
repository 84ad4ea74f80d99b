import { type Command, Option } from 'commander';
import { ROLES } from '../../protocol/team.js';
import { jsonFlag, positive } from './flags.js';
import { withClient } from './with-client.js';

export function addPeopleCommands(program: Command): void {
  const user = program.command('user').description('give people their own keys to the built-in server');

  user
    .command('add')
    .description('add a person, and print their key and a sign-in link')
    .argument('<name>', 'shown on their tasks, comments and reviews')
    .addOption(
      new Option('--role <role>', 'a member adds, comments and reviews; a viewer only reads')
        .choices(ROLES)
        .default('member'),
    )
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../people/manage-users.js')).addUser));

  user
    .command('list')
    .description('list people')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../people/manage-users.js')).listUsers));

  user
    .command('remove')
    .description("revoke a person's key, and end their sessions")
    .argument('<name>', "the person's name")
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../people/manage-users.js')).removeUser));

  program
    .command('login')
    .description('store a server and your key, which is read from standard input')
    .argument('<server>', 'the address of the Control Plane')
    .action(async (server: string, _options: object, command: Command) => {
      const { commandSettings } = await import('../command-settings.js');
      await (await import('../people/login.js')).login(commandSettings(command), server);
    });

  program
    .command('logout')
    .description('forget the stored server and key')
    .action(async (_options: object, command: Command) => {
      const { commandSettings } = await import('../command-settings.js');
      await (await import('../people/login.js')).logout(commandSettings(command));
    });

  program
    .command('console')
    .description('print a link that signs you in to the console, once')
    .action(withClient(async () => (await import('../people/manage-users.js')).printSignInLink));

  program
    .command('audit')
    .description('list who did what, newest first')
    .option('--user <name>', 'only what this person did')
    .option('--task <id>', 'only what was done to this task')
    .option('-n, --limit <count>', 'how many to list', positive, 50)
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../people/manage-users.js')).printAudit));
}
