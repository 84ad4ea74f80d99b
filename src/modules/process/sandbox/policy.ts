import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { secretFiles } from '../../config/credential-paths.js';
import { poolFolders, type RunnerPaths } from '../../config/folders.js';
import { absolutePath } from '../../config/setting-kinds.js';
import type { Environment, Settings } from '../../config/settings.js';
import { PACKAGE_ROOT } from '../../config/version.js';
import { Caches } from './caches.js';
import { configRules, globalGitFiles, repositoryRules } from './git-paths.js';
import { follow, inside, type PathRule, Policy, rules } from './path-rules.js';
import type { SandboxRequest } from './sandbox.js';
import {
  createFolder,
  homeFolder,
  installOf,
  isTooWide,
  MIXED_FOLDER_VARIABLE,
  toolchainRules,
} from './toolchains.js';

const SYSTEM = `usr bin sbin lib lib32 lib64 libx32 etc etc/resolv.conf opt sys nix gnu snap run/current-system
  run/systemd/resolve var/cache/fontconfig var/lib/alternatives var/lib/apt var/lib/ca-certificates var/lib/dpkg var/lib/rpm`;
const ROOT_SECRETS = `shadow shadow- gshadow gshadow- ssl/private ssh/ssh_host_rsa_key ssh/ssh_host_ecdsa_key
  ssh/ssh_host_ed25519_key kubernetes rancher`;
/** These stay hidden when a setting opens the folder around them. */
const HOME_SECRETS =
  '.gitconfig .git-credentials .git-credential-cache .cache/git .netrc .ssh .gnupg .kube .pgpass .control-plane-agent';
const CONFIG_SECRETS = 'git iam control-plane gh glab-cli tea';
/** Read by the user's shell or service manager, and so by whatever starts the daemon. */
const HOME_STARTUP = '.profile .bashrc .bash_profile .zshrc .zshenv .zprofile .config/systemd';
const SERVICE_SOCKETS = 'user dbus systemd/private docker.sock containerd podman';
const SECRET_PATH_VARIABLE =
  /(TOKEN|SECRET|PASSWORD|KEY|CREDENTIALS?|SETTINGS)_FILE$|_CREDENTIALS$|^(SSH_AUTH_SOCK|DOCKER_HOST|KUBECONFIG|GIT_CONFIG_GLOBAL|GNUPGHOME|XDG_RUNTIME_DIR|CLAUDE_CONFIG_DIR|CODEX_HOME)$/;
const OWN_VARIABLE = /^(CONTROL_PLANE|IAM|FLEET|FORGE)_/;

/** Where the sockets of Docker, D-Bus, ssh-agent and their like lie on this host. */
export function serviceSockets(environment: Environment): string[] {
  const uid = process.getuid?.() ?? 0;
  const named = ['SSH_AUTH_SOCK', 'DOCKER_HOST', 'XDG_RUNTIME_DIR'].map((name) => pathIn(environment[name]));
  return [...inside('/run', SERVICE_SOCKETS), '/var/run/docker.sock', `/tmp/tmux-${uid}`, ...named].filter(
    (path) => existsSync(path),
  );
}

/** Says which files the processes of one runner see. */
export class PolicyBuilder {
  private readonly home: string;
  private caches: Caches | undefined;
  private installed: PathRule[] | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly paths: RunnerPaths,
  ) {
    this.home = homeFolder(settings.environment);
  }

  build(request: SandboxRequest): Policy {
    const { agent, environment } = this.settings;
    const { cwd, program, readable = [], writable = [], replaced = [], revealed = [], named = [] } = request;
    const repositories = repositoryRules(this.paths.pool);
    this.caches ??= new Caches(environment);
    this.installed ??= [...rules('readable', this.daemonCode()), ...toolchainRules(environment)];
    const policy = new Policy([
      ...rules('hidden', this.home === '/' ? [] : [this.home], { unlisted: true }),
      ...rules('readable', inside('/', SYSTEM)),
      ...this.installed,
      ...this.caches.currentRules(),
      ...rules('hidden', this.credentials()),
      ...rules('readable', agent.sandboxReadable.map(absolutePath)),
      ...rules('writable', agent.sandboxWritable.map(absolutePath)),
      ...repositories.filter(({ access }) => access === 'hidden'),
      ...rules('hidden', [...this.stateFolders(), ...agent.sandboxHidden.map(absolutePath)]),
      ...rules('readable', readable, { fixed: true }),
      ...rules('writable', [follow(cwd).real, ...writable], { fixed: true, shared: true }),
      ...replaced.map((rule) => ({ ...rule, access: 'writable' as const })),
      ...configRules(readable),
    ]);
    const show = (path: string, force = false): void => {
      if (path.startsWith('/') && existsSync(path) && !isTooWide(path, environment)) policy.show(path, force);
    };
    const folder = dirname(follow(program).real);
    const install = installOf(folder, environment);
    if (install !== folder) show(install);
    for (const path of [program, ...named]) show(path);
    for (const path of revealed) show(path, true);
    // A variable that names a file or a socket would be of no use without it.
    for (const [name, value] of Object.entries(request.env)) {
      if (value === environment[name] && !MIXED_FOLDER_VARIABLE.test(name))
        show(pathIn(value), SECRET_PATH_VARIABLE.test(name));
    }
    const forges = repositories.filter(({ access }) => access === 'readable').map(({ path }) => path);
    for (const path of [...forges, ...inside(this.home, HOME_STARTUP)]) policy.protect(path);
    for (const path of this.ownCredentials()) policy.seal(path);
    return policy;
  }

  /** The pool's folders are created, since only what exists can be hidden. */
  private stateFolders(): string[] {
    const { pool, runtime } = this.paths;
    const { root, mirrorsDir } = pool ?? poolFolders(this.settings);
    if (pool) [root, mirrorsDir].forEach(createFolder);
    return [this.settings.host.dataDir, root, mirrorsDir, runtime];
  }

  private credentials(): string[] {
    const { environment, connection } = this.settings;
    const named = Object.keys(environment).filter((name) => SECRET_PATH_VARIABLE.test(name));
    return [
      ...inside(this.home, HOME_SECRETS),
      ...inside(connection.configHome, CONFIG_SECRETS),
      ...(process.getuid?.() === 0 ? inside('/etc', ROOT_SECRETS) : []),
      ...inside('/run', 'credentials fleet'),
      ...secretFiles(this.settings),
      ...serviceSockets(environment),
      ...named.map((name) => pathIn(environment[name])),
      ...globalGitFiles(this.home, this.settings),
    ];
  }

  /** What no setting and no request can show: the server's keys, the signing key and the daemon's token files. */
  private ownCredentials(): string[] {
    const { environment, host } = this.settings;
    const own = Object.entries(environment).filter(
      ([name]) => OWN_VARIABLE.test(name) || /^(GNUPG)?HOME$/.test(name),
    );
    const files = secretFiles({ ...this.settings, environment: Object.fromEntries(own) });
    // A folder of mounted secrets may also hold one that the agent is given.
    const single = files.filter((path) => !/^(\/var)?\/run\/secrets$/.test(path));
    return [
      join(host.dataDir, 'server'),
      ...single,
      ...[environment.CONTROL_PLANE_SETTINGS_FILE ?? []].flat(),
    ];
  }

  /** What the daemon may load or run later, and what skills run: itself, its libraries, Node, plugins and the hook. */
  private daemonCode(): (string | undefined)[] {
    const { agent, runner, notify, environment } = this.settings;
    const library = createRequire(import.meta.url).resolve('@nestjs/common');
    const configured = [
      ...agent.plugins,
      ...this.paths.localSkills,
      ...[runner.publishHook, notify.command].flatMap((line) => line?.split(/\s+/) ?? []),
    ];
    const files = configured
      .filter((word) => /^[.~/]/.test(word))
      .map((word) => absolutePath(word.replace(/:\w+$/, '')));
    // Such a file imports those beside it.
    const folders = files
      .filter((path) => existsSync(path) && statSync(path).isFile())
      .map((path) => dirname(path));
    return [
      ...inside(PACKAGE_ROOT, 'dist package.json node_modules'),
      installOf(dirname(library), environment),
      process.execPath,
      ...[...(environment.PYTHONPATH?.split(':') ?? []), ...files, ...folders].filter(
        (path) => path && !isTooWide(path, environment),
      ),
    ];
  }
}

function pathIn(value = ''): string {
  return value.replace(/^unix:\/\//, '');
}
