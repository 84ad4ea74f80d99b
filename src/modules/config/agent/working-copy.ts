import {
  Anything,
  Dictionary,
  type Field,
  Flag,
  List,
  Nested,
  Optional,
  Pattern,
  Text,
} from '../../validation/fields.js';

const Address = (): Field => Text(2000, 1);
const Folder = (): Field => Text(200, 1);
const Ref = (): Field => Text(255, 1);
const Alias = (): Field =>
  Pattern(
    /^[A-Za-zА-Яа-яЁё0-9._-]{1,63}$/,
    'up to 63 Latin or Cyrillic letters, digits, dots, dashes or underscores',
  );

export const RepositoryKey = (): Field =>
  Pattern(/^[a-z0-9][a-z0-9-]{0,62}$/, 'up to 63 lower-case letters, digits or dashes');

export class SingleRepository {
  /** URL of the repository, or an absolute path. */
  @Address() repository!: string;

  /** The copy's folder in a task folder. Default: the repository's name. */
  @Optional() @Folder() directory?: string;

  /** The branch that tasks start from. */
  @Optional() @Ref() baseRef: string = 'HEAD';

  /** Submodule paths of the superproject, each with its URL. */
  @Optional()
  @Dictionary(Pattern(/^.{1,200}$/, 'text of 1 to 200 characters'), Address(), 50)
  neighbours: ReadonlyMap<string, string> = new Map();

  /** URL of the repository that pins the neighbours. */
  @Optional() @Address() superproject?: string;

  /** Push task branches. */
  @Optional() @Flag() publish: boolean = true;

  /** Run the checks of .agents/runner.yaml before hand-in. */
  @Optional() @Flag() checks: boolean = false;

  /** Ignored. Review belongs to a task's type. */
  @Optional() @Anything() review?: unknown;
}

export class CatalogEntry {
  /** URL with no credentials, query or fragment, or an absolute path. */
  @Address() url!: string;

  /** The branch that tasks start from. */
  @Optional() @Ref() baseRef: string = 'HEAD';

  /** The copy's folder in a task folder. Default: the entry's key. */
  @Optional() @Folder() directory?: string;

  /** Push task branches. Default: the catalog's value. */
  @Optional() @Flag() publish?: boolean;

  /** Other names by which a task may ask for this repository. */
  @Optional() @List(Alias(), 50) aliases: readonly string[] = [];
}

export class RepositoryCatalog {
  /** The custom field in which a task names its repository. */
  @Pattern(/^[A-Za-z][A-Za-z0-9_]{0,62}$/, 'a letter and then up to 62 letters, digits or underscores')
  repositoryField!: string;

  /** The repositories, by key. */
  @Dictionary(RepositoryKey(), Nested(CatalogEntry), 50, 1) repositories!: ReadonlyMap<string, CatalogEntry>;

  /** Key of the entry that pins neighbours. */
  @Optional() @RepositoryKey() superproject?: string;

  /** Push task branches. */
  @Optional() @Flag() publish: boolean = true;

  /** Run the checks of .agents/runner.yaml before hand-in. */
  @Optional() @Flag() checks: boolean = false;
}

export type WorkingCopy = SingleRepository | RepositoryCatalog;

export const WorkingCopyField = (): Field =>
  Nested(
    SingleRepository,
    RepositoryCatalog,
    (fields) => 'repositories' in fields || 'repositoryField' in fields,
  );
