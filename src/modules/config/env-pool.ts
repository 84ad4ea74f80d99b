import { existsSync } from 'node:fs';
import { findRepository, REPOSITORY_FIELD } from '../protocol/routing.js';
import { DECLARATIONS } from './declarations.js';
import { sentences } from '../validation/problems.js';
import { poolFolders } from './folders.js';
import { folderProblems, NEIGHBOURS_NEED_SUPERPROJECT, refProblems, tidyFolder } from './pool-rules.js';
import type {
  NeighbourConfig,
  PoolConfig,
  RepositoryConfig,
  RepositorySource,
  SuperprojectConfig,
} from './profile.js';
import { forgeAt, isCheckout, isUrl, repositoryName, urlFault } from './repository-address.js';
import { named } from './select-repository.js';
import { absolutePath } from './setting-kinds.js';
import type { Settings } from './settings.js';

type Variables = Settings['profile'];

const nameOf = (key: keyof Variables): string => DECLARATIONS.profile[key].variable;

/** The pool that the variables describe, or null when they name no repository. */
export function poolFromVariables(
  settings: Settings,
  forges: readonly string[],
  problems: string[],
): PoolConfig | null {
  const variables = settings.profile;
  const sources = mainSources(variables, forges, problems);
  if (sources.length === 0) {
    problems.push(...missingRepositoryProblems(settings));
    return null;
  }
  problems.push(...sentences(refProblems(nameOf('baseRef'), variables.baseRef)));
  const repositories = sources.map((source) => describeRepository(source, variables));
  const neighbours = readNeighbours(variables, problems);
  problems.push(
    ...nameClashes(repositories),
    ...new Set(
      repositories.flatMap(({ directory }) =>
        sentences(
          folderProblems([
            { source: nameOf('repoDir'), path: directory },
            ...neighbours.map(({ path }) => ({ source: nameOf('neighbours'), path })),
          ]),
        ),
      ),
    ),
  );
  return {
    ...poolFolders(settings),
    repositories,
    repositoryField: repositories.length > 1 ? REPOSITORY_FIELD : null,
    neighbours,
    superproject: readSuperproject(variables, problems),
  };
}

function mainSources(
  { repo, pushRemote }: Variables,
  forges: readonly string[],
  problems: string[],
): RepositorySource[] {
  if (forges.includes('')) problems.push('--repo is empty. Give the URL or the path of a repository.');
  if (forges.length > 0) return forges.map((forge) => forgeSource('--repo', forge, problems));
  if (repo === null) return [];
  return [
    isUrl(repo)
      ? forgeSource(nameOf('repo'), repo, problems)
      : mirrorSource(nameOf('repo'), repo, pushRemote, problems),
  ];
}

function nameClashes(repositories: readonly RepositoryConfig[]): string[] {
  const names = repositories.map((repository) => named(repository));
  return names
    .filter(({ name }, place) => findRepository(names.slice(0, place), name))
    .map(
      ({ name }) =>
        `Two of --repo have the name ${name}, so a task could not tell them apart. Give each once, or name them in the catalog of an Agent description.`,
    );
}

function missingRepositoryProblems({ pool, profile }: Settings): string[] {
  return [
    ...(pool.root ? [DECLARATIONS.pool.root.variable] : []),
    ...(profile.neighbours.length > 0 ? [nameOf('neighbours')] : []),
  ].map((variable) => `${variable} is set, but no repository is. Set ${nameOf('repo')} too, or unset it.`);
}

function describeRepository(source: RepositorySource, { repoDir, baseRef }: Variables): RepositoryConfig {
  return {
    key: null,
    aliases: [],
    source,
    directory: repoDir
      ? tidyFolder(repoDir)
      : repositoryName(source.kind === 'forge' ? source.url : source.path),
    baseRef,
    publish: source.kind === 'forge' || source.remote !== null,
  };
}

function readNeighbours({ neighbours }: Variables, problems: string[]): NeighbourConfig[] {
  // A comma in a password splits its URL, so no piece of such a list is repeated in a message.
  const quotable = !neighbours.some((pair) => pair.includes('@'));
  return neighbours.flatMap((pair, index) => {
    const entry = `Entry ${index + 1} of ${nameOf('neighbours')}`;
    const [, path, address] = /^([^=:]+)=(.+)$/.exec(pair) ?? [];
    if (path && address) {
      return { path: tidyFolder(path), source: pinnedSource(entry, address, null, problems) };
    }
    const quoted = quotable ? `, ${JSON.stringify(pair.slice(0, 80))},` : '';
    problems.push(`${entry}${quoted} is not a pair. Write submodule-path=mirror-or-URL, with no spaces.`);
    return [];
  });
}

function readSuperproject(variables: Variables, problems: string[]): SuperprojectConfig | null {
  const { superproject, superprojectRef: ref, superprojectRemote: remote } = variables;
  if (superproject !== null) {
    problems.push(...sentences(refProblems(nameOf('superprojectRef'), ref)));
    return { source: pinnedSource(nameOf('superproject'), superproject, remote, problems), ref };
  }
  if (variables.neighbours.length > 0) {
    problems.push(
      `${nameOf('neighbours')}: ${NEIGHBOURS_NEED_SUPERPROJECT}. Set ${nameOf('superproject')} to its mirror or URL.`,
    );
  }
  return null;
}

/** A neighbour or a superproject. Somebody's checkout is only read, through a mirror of the runner's own. */
function pinnedSource(
  label: string,
  address: string,
  remote: string | null,
  problems: string[],
): RepositorySource {
  return isUrl(address) || isCheckout(absolutePath(address))
    ? forgeSource(label, address, problems)
    : mirrorSource(label, address, remote, problems);
}

function forgeSource(label: string, address: string, problems: string[]): RepositorySource {
  const fault = isUrl(address) && urlFault(address);
  if (fault) problems.push(`${label} ${fault}.`);
  return forgeAt(address);
}

function mirrorSource(
  label: string,
  address: string,
  remote: string | null,
  problems: string[],
): RepositorySource {
  const path = absolutePath(address);
  if (!existsSync(path)) {
    const shown = path.includes('@') ? 'a path' : path;
    problems.push(
      `${label} names ${shown}, which does not exist. Make the mirror with "git clone --bare", or give the forge's URL.`,
    );
  }
  return { kind: 'mirror', path, remote };
}
