import { type Command, Option } from 'commander';
import type { DoctorOptions } from '../doctor/doctor.js';
import { jsonFlag, repeated } from './flags.js';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check settings, git, mirrors, forge access and agent CLIs, and name each fix')
    .option(
      '--repo <url or path>',
      'check this repository, as `up` and `exec` would use it; repeatable',
      repeated,
    )
    .option('--adapter <name>', 'check this adapter (CONTROL_PLANE_AGENT_ADAPTER)')
    .option('--pull-requests', "check the token's rights for pull requests (CONTROL_PLANE_PULL_REQUESTS)")
    .option('--issue-label <label>', 'check them for issues (CONTROL_PLANE_ISSUE_LABEL)')
    .addOption(
      new Option('--agent <file>', 'check this Agent description; repeatable')
        .argParser(repeated)
        .conflicts('adapter'),
    )
    .addOption(jsonFlag())
    .action(async (options: DoctorOptions, command: Command) => {
      const { runDoctor } = await import('../doctor/doctor.js');
      await runDoctor(command, options);
    });
}
