import { childPath, type FieldProblem } from '../validation/problems.js';

const MOST_VARIABLES = 50;
const LONGEST_VALUE = 2000;
const SECRET_NAME = /(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|PRIVATE_KEY|API_KEY)$/;
const HOST_NAME =
  /^(CONTROL_PLANE_|IAM_|PYTHON|LD_|DYLD_|GIT_|NODE_|UV_|PIP_|XDG_)|^(PATH|HOME|USER|SHELL|TMPDIR|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$|_PROXY$/;

/** Checks the variables given to local skills: plain settings, with no secret and nothing that steers the host. */
export function skillEnvProblems(source: string, env: Readonly<Record<string, unknown>>): FieldProblem[] {
  const entries = Object.entries(env);
  if (entries.length > MOST_VARIABLES)
    return [{ path: source, message: `may hold ${MOST_VARIABLES} variables at the most` }];
  return entries.flatMap(([name, value]) => {
    const fault = variableFault(name, value);
    return fault ? { path: source, message: `sets ${JSON.stringify(name.slice(0, 100))}, ${fault}` } : [];
  });
}

/** Checks that each entry is exactly `scheme://host[:port]`. */
export function originProblems(source: string, origins: readonly string[]): FieldProblem[] {
  return origins.flatMap((origin, index) =>
    /^https?:\/\/[^/?#@*\s]+\/?$/i.test(origin) && URL.canParse(origin)
      ? []
      : {
          path: childPath(source, index),
          message: 'is not an origin. Write scheme://host[:port], with no path, wildcard or password',
        },
  );
}

/** Local skills alone need no list of protocols. */
export function defaultProtocols(local: readonly string[]): string[] {
  return local.length > 0 ? ['local'] : [];
}

export function namesSecret(variable: string): boolean {
  return SECRET_NAME.test(variable);
}

function variableFault(name: string, value: unknown): string | null {
  if (!/^[A-Z][A-Z0-9_]{0,99}$/.test(name)) return 'which is not a name of capitals, digits and underscores';
  if (namesSecret(name)) return 'which names a secret. Give a skill its secrets as files';
  if (HOST_NAME.test(name)) return 'which is reserved for the host. Choose another name';
  if (typeof value !== 'string' || value.length > LONGEST_VALUE || value.includes('\0')) {
    return `whose value must be text of at most ${LONGEST_VALUE} characters. Put a number in quotes`;
  }
  return null;
}
