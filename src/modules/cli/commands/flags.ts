import { InvalidArgumentError, Option } from 'commander';
import { dollars } from '../../config/setting-kinds.js';
import { PRIORITIES } from '../../protocol/tasks.js';

export function jsonFlag(meaning = 'print JSON'): Option {
  return new Option('--json', meaning);
}

export function priorityFlag(): Option {
  return new Option('--priority <level>', 'its place in the queue').choices(PRIORITIES);
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** For a flag that repeats elsewhere, where the last one must not win in silence. */
export function once(value: string, earlier: unknown): string {
  if (typeof earlier !== 'string') return value;
  throw new InvalidArgumentError('This command takes the option once.');
}

export function positive(value: string): number {
  if (/^[1-9]\d{0,8}$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

export interface BudgetFlag {
  readonly unit: 'usd' | 'tokens';
  readonly amount: number;
}

export function budgetFlag(meaning: string): Option {
  const flag = new Option('--budget <usd>', `${meaning}, in dollars or as in 500000tokens`);
  return flag.argParser((value): BudgetFlag => {
    const tokens = /^([1-9]\d{0,11}) ?tokens$/i.exec(value)?.[1];
    const amount = tokens ? Number(tokens) : dollars.parse(value);
    if (amount) return { unit: tokens ? 'tokens' : 'usd', amount };
    throw new InvalidArgumentError(`It must be ${dollars.expected}, or a count such as 500000tokens.`);
  });
}

export function descriptionFlag(): Option {
  return new Option('-d, --description <text>', 'the details');
}

export function descriptionFileFlag(): Option {
  const flag = new Option(
    '-f, --description-file <file>',
    'read the details from a file; - is standard input',
  );
  return flag.conflicts('description');
}
