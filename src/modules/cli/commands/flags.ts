import { InvalidArgumentError, Option } from 'commander';

export function jsonFlag(meaning = 'print JSON'): Option {
  return new Option('--json', meaning);
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function positive(value: string): number {
  if (/^[1-9]\d{0,8}$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a whole number above 0.');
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
