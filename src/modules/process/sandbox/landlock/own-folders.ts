// Landlock cannot mount, so variables lead each program to the folders that stand in for the user's.
import { dirname, join, relative } from 'node:path';
import type { Environment } from '../../../config/settings.js';
import { CACHE_VARIABLES } from '../../environment.js';
import { withOwnCaches } from '../caches.js';
import { follow, holds, type Policy } from '../path-rules.js';
import { clearWay, placeLink, type PrivateFolder } from '../private-folders.js';
import type { Confinement } from '../sandbox.js';
import { folderOf, homeFolder, XDG_FOLDERS } from '../toolchains.js';

/** Where each of these caches lies in the home folder unless its variable is set. */
const USUAL_CACHES = {
  npm_config_cache: '.npm',
  YARN_GLOBAL_FOLDER: '.yarn/berry',
  BUN_INSTALL_CACHE_DIR: '.bun/install/cache',
  PUPPETEER_CACHE_DIR: '.cache/puppeteer',
  NUGET_PACKAGES: '.nuget/packages',
  BUNDLE_USER_CACHE: '.bundle/cache',
};
/** The same for Java's properties. */
const JAVA_CACHES = { 'maven.repo.local': '.m2/repository', 'sbt.boot.directory': '.sbt/boot' };
/** These have caches beside settings and programs. */
const MIXED_FOLDERS = {
  CARGO_HOME: '.cargo',
  GRADLE_USER_HOME: '.gradle',
  GOPATH: 'go',
  PNPM_HOME: '.pnpm',
  MAVEN_USER_HOME: '.m2',
};

/** Gives the task its own caches, in `policy` too. Answers the variables and Java's options that lead to its folders. */
export function useOwnFolders(
  { policy, own, request }: Confinement,
  environment: Environment,
): { variables: Environment; javaOptions: string[] } {
  replaceCaches(policy, own);
  const inHome = (name: string): string => join(homeFolder(environment), name);
  const standIn = (path = ''): string | undefined => {
    const { real } = follow(path);
    const rule = policy.at(real);
    return rule.cache && rule.source ? join(rule.source, relative(rule.path, real)) : undefined;
  };
  const linked = (path: string, name: string): string | undefined =>
    [...policy.rules.values()].some(
      (rule) => rule.cache && rule.source && holds(follow(path).real, rule.path),
    )
      ? linkedFolder(policy, own, path, name)
      : undefined;
  const given = (variable: string): string | undefined =>
    request.env[variable] || request.env[variable.toUpperCase()];

  const variables = [
    ...CACHE_VARIABLES.map((name) => [name, standIn(request.env[name])]),
    ...Object.entries(USUAL_CACHES).map(([name, usual]) => [name, standIn(given(name) ?? inHome(usual))]),
    ...Object.entries(MIXED_FOLDERS).map(([name, usual]) => [
      name,
      linked(folderOf(name, environment) ?? inHome(usual), usual),
    ]),
    ...Object.entries(XDG_FOLDERS).map(([name, usual]) => [
      name,
      linkedFolder(policy, own, folderOf(name, environment) ?? '', usual),
    ]),
  ];
  const properties = [
    ...Object.entries(JAVA_CACHES).map(([name, usual]) => [name, standIn(inHome(usual))]),
    ['sbt.ivy.home', linked(inHome('.ivy2'), '.ivy2')],
  ];
  return {
    variables: Object.fromEntries(variables.filter(([, path]) => path)) as Environment,
    javaOptions: properties.flatMap(([name, path]) => (path ? `"-D${name}=${path}"` : [])),
  };
}

function replaceCaches(policy: Policy, own: PrivateFolder): void {
  const rules = withOwnCaches(policy, own, false);
  policy.rules.clear();
  for (const rule of rules) policy.rules.set(rule.path, rule);
  for (const { path, access, source = path } of rules) {
    const around = policy.at(dirname(path));
    if (access !== 'hidden' && around.cache && around.source)
      placeLink(around.source, relative(around.path, path), source);
  }
}

/** The folder `name` in the task's own home, with links to what the policy shows inside `path`. */
function linkedFolder(policy: Policy, own: PrivateFolder, path: string, name: string): string {
  const { real } = follow(path);
  clearWay(own.folder('home'), name, 'folder');
  const folder = follow(own.folder('home', name)).real;
  const shown = [...policy.rules.values()].filter(
    (rule) => rule.access !== 'hidden' && rule.path !== real && holds(real, rule.path),
  );
  const outermost = shown.filter(
    (rule) => !shown.some((other) => other !== rule && holds(other.path, rule.path)),
  );
  for (const rule of outermost) placeLink(folder, relative(real, rule.path), rule.source ?? rule.path);
  return folder;
}
