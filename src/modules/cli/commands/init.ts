import type { Command } from 'commander';

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description("write a first .agents/runner.yaml from a checkout's lockfiles and scripts")
    .argument('[folder]', 'a folder of the checkout', '.')
    .option('--print', 'print the file, and write nothing')
    .action(async (folder: string, options: { print?: boolean }) => {
      const { init } = await import('../init/init.js');
      await init(folder, options);
    });
}
