import { type Command, Option } from 'commander';
import type { SettingsSources } from '../../config/settings-sources.js';
import { descriptionFileFlag, descriptionFlag, jsonFlag, once, repeated } from './flags.js';

/** Flags that stand for a variable, and win over it. */
const VARIABLES = {
  adapter: 'CONTROL_PLANE_AGENT_ADAPTER',
  concurrency: 'CONTROL_PLANE_AGENT_CONCURRENCY',
  dataDir: 'CONTROL_PLANE_DATA_DIR',
  host: 'CONTROL_PLANE_AGENT_HOST',
  issueLabel: 'CONTROL_PLANE_ISSUE_LABEL',
  port: 'CONTROL_PLANE_AGENT_PORT',
  pullRequests: 'CONTROL_PLANE_PULL_REQUESTS',
  server: 'CONTROL_PLANE_SERVER',
} as const;

const FLAGS: Record<keyof typeof VARIABLES, readonly [flag: string, meaning: string]> = {
  adapter: [
    '--adapter <name>',
    'what runs the tasks: claude-code, codex, opencode, acp, command or a plugin',
  ],
  concurrency: ['--concurrency <count>', 'runs at once'],
  dataDir: ['--data-dir <folder>', 'where the state is kept'],
  host: ['--host <address>', 'the address to listen on'],
  issueLabel: ['--issue-label <label>', 'make tasks of the open issues with this label'],
  pullRequests: ['--pull-requests', 'review and merge on the forge'],
  port: ['--port <number>', 'the port to listen on; 0 picks a free one'],
  server: ['--server <url>', 'the address of the Control Plane'],
};

const REPO = 'a repository to work on: a URL, or the path of a checkout';

const asVariable = (flag: string | true | undefined): string | undefined => (flag === true ? 'on' : flag);

type Handler<Given extends unknown[]> = (sources: SettingsSources, ...given: Given) => Promise<void>;

/** Adds the flags, and an action that loads its handler only when it runs. */
function start<Given extends unknown[]>(
  command: Command,
  names: readonly (keyof typeof VARIABLES)[],
  load: () => Promise<Handler<Given>>,
): void {
  for (const name of names) command.option(FLAGS[name][0], `${FLAGS[name][1]} (${VARIABLES[name]})`);
  command.action(async (...given: unknown[]) => {
    const { settingsSources } = await import('../command-settings.js');
    const flags = names.map(
      (name) =>
        [VARIABLES[name], asVariable(command.getOptionValue(name) as string | true | undefined)] as const,
    );
    const sources = settingsSources(command, Object.fromEntries(flags));
    const { asDaemon } = await import('../daemon/daemon-process.js');
    await asDaemon(async () => (await load())(sources, ...(given as Given)));
  });
}

export function addDaemonCommands(program: Command): void {
  const up = program
    .command('up')
    .description('run a Control Plane, its runners and the console in one process')
    .option('--repo <url or path>', `${REPO}; repeatable`, repeated)
    .addOption(
      new Option('--agent <file>', 'run the agent of this description; repeatable')
        .argParser(repeated)
        .conflicts('adapter'),
    );
  start(
    up,
    ['pullRequests', 'issueLabel', 'adapter', 'concurrency', 'host', 'port', 'dataDir'],
    async () => (await import('../daemon/up.js')).up,
  );

  const exec = program
    .command('exec')
    .description('make one attempt at one task, in the foreground')
    .argument('<title>', 'what to do, in one line')
    .option('--repo <url or path>', REPO, once)
    .option(
      '--id <id>',
      "the public id, which names the branch; the same id again is the task's next attempt",
    )
    .addOption(descriptionFlag())
    .addOption(descriptionFileFlag())
    .option('--base <branch>', 'start from this branch')
    .addOption(jsonFlag('print the task, the run, its checkpoints and its artifacts as JSON'));
  start(exec, ['pullRequests', 'adapter', 'dataDir'], async () => (await import('../exec/exec.js')).exec);

  const run = program
    .command('run', { isDefault: true })
    .description('run the runner alone, against a Control Plane elsewhere (the default command)')
    .allowExcessArguments()
    .hook('preAction', (_, { args: [word] }) => {
      if (word !== undefined)
        program.error(`error: unknown command '${word}'. "cpa --help" lists the commands.`);
    });
  start(
    run,
    ['server', 'adapter', 'concurrency', 'host', 'port'],
    async () => (await import('../daemon/run.js')).run,
  );

  const serve = program
    .command('serve')
    .description('run the Control Plane and the console alone, for runners on other machines')
    .option(
      '--repo <url or path>',
      'a repository that tasks may name, and whose diffs it shows; repeatable',
      repeated,
    );
  start(
    serve,
    ['pullRequests', 'issueLabel', 'host', 'port', 'dataDir'],
    async () => (await import('../daemon/serve.js')).serve,
  );

  program
    .command('demo')
    .description('show the whole job on sample repositories; needs no key and no network')
    .option('--console', 'leave the console open, with a task to review')
    .option('--keep', 'keep the sample repositories')
    .addOption(jsonFlag())
    .action(async (options: object) => {
      const { asDaemon } = await import('../daemon/daemon-process.js');
      await asDaemon(async () => (await import('../demo/demo.js')).demo(options));
    });
}
