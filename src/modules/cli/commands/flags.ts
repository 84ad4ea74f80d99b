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
