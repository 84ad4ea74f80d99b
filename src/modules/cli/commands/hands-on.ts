import type { Command } from 'commander';
import { descriptionFileFlag, descriptionFlag, jsonFlag, once, priorityFlag, repeated } from './flags.js';
import { withClient } from './with-client.js';

/** The commands of `cpa task` for a person who takes part in the work. */
export function addHandsOnCommands(task: Command): void {
  const command = (name: string, description: string): Command =>
    task.command(name).description(description).argument('<task>', "the task's public id");

  command('comment', "tell the task's agent something, also while it works")
    .requiredOption('-m, --comment <text>', 'what to say')
    .option('--wait', 'wait until the agent has it, and exit with 1 if the task comes to rest first')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/comment-task.js')).commentOnTask));

  command('edit', "change a task's text, fields, priority or agent, or what it waits for")
    .option('--title <text>', 'what to do, in one line')
    .addOption(descriptionFlag())
    .addOption(descriptionFileFlag())
    .addOption(priorityFlag())
    .option('--agent <key>', 'assign it to this agent', once)
    .option('--no-agent', 'leave it unassigned')
    .option('--repo <name>', 'move it to this repository', once)
    .option('--model <name>', 'have the agent use this model', once)
    .option('--base <branch>', 'start from this branch and merge into it')
    .option('--after <task>', 'wait for this task, in place of those named before; repeatable', repeated)
    .option('--no-after', 'wait for no task')
    .option('--start-at <time>', 'wait until this time, which may be "now"')
    .option('--field <name=value>', 'set a custom field; repeatable', repeated)
    .option('--unset <name>', 'remove a custom field; repeatable', repeated)
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/edit-task.js')).editTask));

  command('diff', "print a task's change as a patch")
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/diff-task.js')).diffTask));

  command('submit', "run the checks on the task's branch and send it to review, with no agent turn")
    .option('-m, --comment <text>', 'a comment for the reviewer')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/submit-task.js')).submitTask));
}
