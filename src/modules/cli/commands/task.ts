import { type Command, Option } from 'commander';
import { TASK_STATES } from '../../protocol/task-state.js';
import {
  budgetFlag,
  descriptionFileFlag,
  descriptionFlag,
  jsonFlag,
  once,
  positive,
  priorityFlag,
  repeated,
} from './flags.js';
import { addHandsOnCommands } from './hands-on.js';
import { withClient } from './with-client.js';

const TASK = "the task's public id";

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('add, watch and review tasks');

  task
    .command('add')
    .description('queue a task, and print its id')
    .argument('[title]', 'what to do, in one line')
    .option('--issue <url>', 'take the title and the details from this issue, and report there')
    .addOption(descriptionFlag())
    .addOption(descriptionFileFlag())
    .option('--id <id>', 'choose the public id, which names the branch (built-in server only)')
    .option('--repo <name>', 'the repository to work in (default: the only one)', once)
    .option('--base <branch>', 'start from this branch and merge into it')
    .option('--agent <key>', 'assign it to this agent (default: the only one that has the repository)', once)
    .option('--no-agent', 'leave it unassigned')
    .option('--model <name>', "use this model in place of the agent's own", once)
    .option('--type <key>', 'the task type', 'coding-task')
    .addOption(priorityFlag())
    .option('--field <name=value>', 'set a custom field; repeatable', repeated)
    .addOption(budgetFlag('its cap over all runs'))
    .option('--after <task>', 'wait until this task is done; repeatable', repeated)
    .option('--start-at <time>', 'wait until this time, such as 2027-01-31T09:00 or "tomorrow 9am"')
    .option('--workspace <id>', 'put it in this Control Plane workspace')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/add-task.js')).addTask));

  task
    .command('list')
    .description('list tasks, newest first')
    .addOption(new Option('--state <state>', 'only tasks in this state').choices(TASK_STATES))
    .option('--search <text>', 'only tasks that hold this text')
    .option('--repo <name>', 'only tasks of this repository', once)
    .option('--agent <key>', 'only tasks of this agent', once)
    .option('-n, --limit <count>', 'how many to list', positive, 50)
    .option('--all', 'list them all')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/list-tasks.js')).listTasks));

  task
    .command('show')
    .description("show a task with its latest run's branch, changes, checks and cost")
    .argument('<task>', TASK)
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/show-task.js')).showTask));

  task
    .command('logs')
    .description("print the steps, messages and tool calls of a task's latest run")
    .argument('<task>', TASK)
    .option('-f, --follow', 'go on until the task ends or needs a person')
    .addOption(
      new Option('--attempt <number>', 'print an earlier run').argParser(positive).conflicts('follow'),
    )
    .addOption(jsonFlag('print one JSON object a line'))
    .action(withClient(async () => (await import('../task/task-logs.js')).printLogs));

  task
    .command('wait')
    .description('wait until a task ends or needs a person, and print its state')
    .argument('<task>', TASK)
    .option('--done', 'wait through the review too')
    .option('--timeout <seconds>', 'give up after this long, with status 124', positive)
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../task/wait-task.js')).waitForTask));

  addHandsOnCommands(task);

  const decisions = [
    ['approve', 'accept the work under review, and so merge it', 'approveTask'],
    ['reject', 'send the work back to the agent, on the same branch', 'rejectTask'],
    ['cancel', 'stop a task; its working copy and branch stay', 'cancelTask'],
    ['retry', 'queue a blocked or cancelled task again', 'retryTask'],
  ] as const;
  for (const [name, description, handler] of decisions) {
    const command = task
      .command(name)
      .description(description)
      .argument('<task>', TASK)
      .addOption(
        new Option('-m, --comment <text>', 'a comment, which the next run reads').makeOptionMandatory(
          name === 'reject',
        ),
      )
      .addOption(jsonFlag())
      .action(withClient(async () => (await import('../task/decide-task.js'))[handler]));
    if (name !== 'retry') continue;
    command
      .option('--agent <key>', 'hand it to this agent', once)
      .option('--model <name>', 'use this model', once)
      .option('--repo <name>', 'work in this repository', once)
      .addOption(budgetFlag('its new cap over all runs'));
  }
}
