import type { Adapter, ConfigFolder } from '../api/adapter.js';
import type { Forge } from '../api/forge.js';
import type { Parameter } from '../api/parameter.js';
import { API_VERSION, type Plugin } from '../api/plugin.js';
import type { SkillProtocol } from '../api/skill-protocol.js';
import { isTextList, readValue } from './parameters.js';

const NAME = /^[a-z0-9][a-z0-9._-]{0,62}$/;
const PARAMETER_TYPES: readonly unknown[] = ['string', 'path', 'integer', 'boolean', 'list'];
/** What would hand an agent the daemon's own credentials. */
const RESERVED_PREFIXES = ['CONTROL_PLANE_', 'IAM_'];

/** Throws a sentence that says what is wrong with a module's default export. */
export function assertPlugin(exported: unknown): asserts exported is Plugin {
  if (typeof exported !== 'object' || exported === null) {
    throw new Error('Its default export must be an object such as { apiVersion, adapters }.');
  }
  const { apiVersion, adapters = [], skillProtocols = [], forges = [] } = exported as Partial<Plugin>;
  if (apiVersion !== API_VERSION) {
    throw new Error(`Its apiVersion is ${JSON.stringify(apiVersion)}, and this host has ${API_VERSION}.`);
  }
  const lists = [adapters, skillProtocols, forges];
  if (!lists.every(Array.isArray) || lists.flat().length === 0) {
    throw new Error('It must list at least one entry in the array adapters, skillProtocols or forges.');
  }
}

function assertName(contribution: { readonly name?: unknown } | undefined): void {
  const name = contribution?.name;
  if (typeof name !== 'string' || !NAME.test(name)) {
    throw new Error(`The name ${JSON.stringify(name)} must be 1 to 63 of a-z, 0-9, ".", "_" and "-".`);
  }
}

export function assertAdapter(adapter: Adapter): void {
  assertName(adapter);
  const { name, parameters = {}, credentials = [], variables = [] } = adapter;
  if (typeof adapter.run !== 'function') throw new Error(`The adapter ${name} has no run function.`);
  for (const [key, parameter] of Object.entries(parameters)) {
    const fault = parameterFault(Object(parameter) as Parameter);
    if (fault) throw new Error(`The parameter ${key} of ${name} ${fault}.`);
  }
  if (![credentials, variables].every(isTextList)) {
    throw new Error(`The credentials and variables of ${name} must be arrays of names.`);
  }
  const { configFolders = [] } = adapter;
  if (!Array.isArray(configFolders) || !configFolders.every(isConfigFolder)) {
    throw new Error(
      `Each of the configFolders of ${name} needs a path in the home folder, with a variable unless it lies in an XDG folder, and lists of plain names.`,
    );
  }
  const reserved = [...credentials, ...variables].find(isReserved);
  if (reserved) throw new Error(`The adapter ${name} may not pass ${reserved} to its agent.`);
}

export function assertSkillProtocol(protocol: SkillProtocol): void {
  assertName(protocol);
  if (typeof protocol.open !== 'function')
    throw new Error(`The skill protocol ${protocol.name} has no open function.`);
}

export function assertForge(forge: Forge): void {
  assertName(forge);
  if (typeof forge.open !== 'function' || typeof forge.apiUrl !== 'function')
    throw new Error(`The forge ${forge.name} needs the functions apiUrl and open.`);
}

function parameterFault(parameter: Parameter): string | null {
  const { type, choices } = parameter;
  if (!PARAMETER_TYPES.includes(type)) return `must have one of the types ${PARAMETER_TYPES.join(', ')}`;
  if (choices && !(type === 'string' && isTextList(choices)))
    return 'may have choices only as a string, and they must be strings';
  const refused = parameter.default !== undefined && readValue(parameter, parameter.default) === undefined;
  return refused ? 'has a default that it would not accept as a value' : null;
}

function isConfigFolder(folder: ConfigFolder): boolean {
  const {
    path,
    variable,
    settings = [],
    shown = [],
    logins = [],
    sessions = [],
  } = Object(folder) as ConfigFolder;
  const place = variable ? /^[^/~]/ : /^\.(config|cache|local\/share|local\/state)\/./;
  const isPlain = (name: string): boolean => /^(?!\.\.?$)[^/]+$/.test(name);
  return (
    typeof path === 'string' &&
    place.test(path) &&
    [settings, shown, logins, sessions].every(isTextList) &&
    [...settings.map((name) => name.replace(/^\.\.\//, '')), ...shown, ...logins, ...sessions].every(isPlain)
  );
}

function isReserved(variable: string): boolean {
  const covers = (prefix: string): boolean =>
    variable.endsWith('*') && prefix.startsWith(variable.slice(0, -1));
  return RESERVED_PREFIXES.some((prefix) => variable.startsWith(prefix) || covers(prefix));
}
