/**
 * How much a file's name says of the values in it. In a file of `credentials` or in `configuration`, a value under a
 * secret's name is one. In `source` it must look generated, and in `samples` it must have an issuer's shape.
 */
export type FileKind = 'credentials' | 'configuration' | 'source' | 'samples';

const STRICTEST_FIRST: readonly FileKind[] = ['credentials', 'configuration', 'source', 'samples'];

const anyOf = (...names: string[]): RegExp => new RegExp(`(?:^|/)(?:${names.join('|')})$`, 'i');

const CREDENTIALS = anyOf(
  String.raw`\.?env(?:rc|[._-][\w.-]+)?|[^/]+\.(?:env|tfvars|tfstate|tfrc|pkrvars|secrets?|creds|credentials)(?:\.[\w.]+)?`,
  String.raw`[._]?(?:netrc|pypirc|npmrc|pgpass|dev\.vars|authinfo|git-credentials|dockercfg|s3cfg|boto|htpasswd)`,
  String.raw`(?:[^/]*[._-])?(?:credentials?|creds|secrets?|passwords?)(?:[._-][\w.-]+)?\.(?:json|ya?ml|toml|ini|txt|csv|properties|xml|conf|cfg)`,
  String.raw`\.?(?:credentials?|creds|secrets?)(?:\.(?:prod|production|staging|local))?|(?:auth|kaggle)\.(?:json|toml)|[^/]*kubeconfig[^/]*|\.kube/config`,
);

const DATA =
  'ya?ml|json[c5]?|toml|ini|cfg|conf|cnf|config|properties|xml|plist|xcconfig|hcl|tf|nomad|bicepparam|neon|edn|hocon|ovpn|nmconnection|service|pubxml|publishsettings|j2|tpl|erb|ora|dsn|repo|http|rest|tftpl|csproj|props|cscfg|acl|settings';
const SCRIPTS = 'sh|bash|zsh|fish|ps1|bat|cmd|sql|mk';
const PROGRAMS =
  'py|[cm]?[jt]s|php|rb|exs?|lua|pl|r|groovy|go|rs|java|kt|cs|swift|dart|nix|clj|scala|h|hpp|c|cpp|ino';

/** Where a value needs no quotes. A file with no extension is a tool's own format, or a script. */
const DATA_FILE = anyOf(String.raw`[^/]*\.(?:${DATA}|${SCRIPTS})|\.?[^./]+|dockerfile\.[\w-]+`);
const PROGRAM = new RegExp(
  String.raw`\.(?:${PROGRAMS}|gradle|kts|sbt|bicep|pp)$|(?:Jenkins|Vagrant|Fast)file$`,
  'i',
);
/** Programs that frameworks read as their settings. */
const SETTINGS_PROGRAM = anyOf(
  String.raw`(?:[^/]*[._-]|local|app)?(?:settings|conf|config|configuration|credentials?|creds|secrets?|env|environment|knexfile|ormconfig|data-source)(?:[._-][\w.-]+)?\.(?:${PROGRAMS})`,
  String.raw`(?:config|conf|settings|environments|initializers|attributes)/(?:[\w.-]+/)?[\w.-]+\.(?:${PROGRAMS})`,
  String.raw`[^/]+\.(?:gradle|gradle\.kts|sbt|bicep|pp|nix)|(?:Jenkins|Vagrant|Fast)file`,
);
const BACKUP = /(?:\.(?:bak|backup|old|orig|save|local|prod|production)|~)$/i;

const TEMPLATE = /(?:^|[/._-])(?:example|sample|template|dist)(?:\.\w+)?$/i;
/** Tests and manuals make up random keys. */
const SHOWS_SAMPLES =
  /(?:^|[/._-])(?:tests?|testing|testdata|e2e|specs?|fixtures?|mocks?|examples?|samples?|demos?|stories|conftest|cypress|docs?|mdx?|rst|adoc)(?:$|[/._-])/i;
/** Translations, schemas and lists of packages have a secret's name with no secret under it. */
const DESCRIBES =
  /(?:^|[/._-])(?:locales?|i18n|l10n|langs?|languages|translations?|messages|schemas?|openapi|swagger|lock)(?:$|[/._-])|(?:^|\/)(?:en|de|fr|es|it|pt|ru|ja|zh|nl|pl|ko)(?:[_-]\w{2,4})?\.\w+$|\/values[\w-]*\/strings\.xml$|(?:^|\/)package\.json$/i;

export function kindOfFile(path: string): FileKind {
  if (CREDENTIALS.test(path) && !TEMPLATE.test(path)) return 'credentials';
  if (showsSamples(path)) return 'samples';
  const name = path.replace(BACKUP, '');
  const configures = isProgram(name) ? SETTINGS_PROGRAM.test(name) : DATA_FILE.test(name);
  return configures && !onlyDescribes(path) ? 'configuration' : 'source';
}

export function showsSamples(path: string): boolean {
  return (
    SHOWS_SAMPLES.test(path) ||
    /[a-z](?:Tests?|Spec)[./]/.test(path) ||
    (TEMPLATE.test(path) && !/(?:^|\/)template\.\w+$/.test(path))
  );
}

export function onlyDescribes(path: string): boolean {
  return DESCRIBES.test(path);
}

export function isProgram(path: string): boolean {
  return PROGRAM.test(path);
}

/** Of the paths that have one content, the one under which most is held. */
export function strictestPath(paths: readonly string[]): string {
  if (paths.length < 2) return paths[0] ?? '';
  const rank = (path: string): number =>
    STRICTEST_FIRST.indexOf(kindOfFile(path)) * 2 + Number(showsSamples(path));
  return paths.reduce((strictest, path) => (rank(path) < rank(strictest) ? path : strictest));
}
