import { Optional, Required, section } from '../documents/fields.js';
import { anything, either, flag, listOf, mapOf, matching, text } from '../documents/rules.js';

const address = text(2000);
const folder = text(200);
const ref = text(255);
const alias = matching(
  /^[A-Za-zА-Яа-яЁё0-9._-]{1,63}$/,
  'up to 63 Latin or Cyrillic letters, digits, dots, dashes or underscores',
);

export const repositoryKey = matching(
  /^[a-z0-9][a-z0-9-]{0,62}$/,
  'up to 63 lower-case letters, digits or dashes',
);

export class SingleRepository {
  @Required(address, 'URL of the repository, or an absolute path.')
  repository!: string;

  @Optional(folder, "The copy's folder in a task's container. Default: the repository's name.")
  directory?: string;

  @Optional(ref, 'The branch that tasks start from.')
  baseRef: string = 'HEAD';

  @Optional(mapOf(folder, address, 50), 'Submodule paths of the superproject, each with its URL.')
  neighbours: ReadonlyMap<string, string> = new Map();

  @Optional(address, 'URL of the repository that pins the neighbours.')
  superproject?: string;

  @Optional(flag, 'Push task branches.')
  publish: boolean = true;

  @Optional(flag, 'Run the checks of .agents/runner.yaml before hand-in.')
  checks: boolean = false;

  @Optional(anything, "Ignored. Review belongs to a task's type.")
  review?: unknown;
}

export class CatalogEntry {
  @Required(address, 'URL with no credentials, query or fragment, or an absolute path.')
  url!: string;

  @Optional(ref, 'The branch that tasks start from.')
  baseRef: string = 'HEAD';

  @Optional(folder, "The copy's folder in a task's container. Default: the entry's key.")
  directory?: string;

  @Optional(flag, "Push task branches. Default: the catalog's value.")
  publish?: boolean;

  @Optional(listOf(alias, 50), 'Other names by which a task may ask for this repository.')
  aliases: readonly string[] = [];
}

export class RepositoryCatalog {
  @Required(
    matching(/^[A-Za-z][A-Za-z0-9_]{0,62}$/, 'a letter and then up to 62 letters, digits or underscores'),
    'The custom field in which a task names its repository.',
  )
  repositoryField!: string;

  @Required(mapOf(repositoryKey, section(CatalogEntry), 50, 1), 'The repositories, by key.')
  repositories!: ReadonlyMap<string, CatalogEntry>;

  @Optional(repositoryKey, 'Key of the entry that pins neighbours.')
  superproject?: string;

  @Optional(flag, 'Push task branches.')
  publish: boolean = true;

  @Optional(flag, 'Run the checks of .agents/runner.yaml before hand-in.')
  checks: boolean = false;
}

export type WorkingCopy = SingleRepository | RepositoryCatalog;

export const workingCopy = either(
  section(RepositoryCatalog, (fields) => 'repositories' in fields || 'repositoryField' in fields),
  section(SingleRepository),
);
