import type { Environment } from '../config/settings.js';

/** Variables that tell a package manager where to download from. npm reads its own in either case. */
const REGISTRY = new RegExp(
  `^(${[
    '(NPM|PNPM|BUN)_CONFIG_(@.+:)?REGISTRY|YARN_(NPM_REGISTRY_SERVER|REGISTRY)|COREPACK_NPM_REGISTRY',
    'PIP_((EXTRA_)?INDEX_URL|FIND_LINKS|NO_INDEX|TRUSTED_HOST)|PIPENV_PYPI_MIRROR|PDM_PYPI_URL',
    'UV_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|INDEX_STRATEGY|FIND_LINKS|INSECURE_HOST|PYTHON_INSTALL_MIRROR)',
    'GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE)',
    'CARGO_REGISTRIES_\\w+_(INDEX|PROTOCOL)|CARGO_REGISTRY_DEFAULT|RUSTUP_(DIST_SERVER|UPDATE_ROOT)',
    'BUNDLE_MIRROR__\\w+|MVNW_REPOURL|CONDA_CHANNEL(S|_ALIAS)|HEX_MIRROR|PUB_HOSTED_URL|NVM_NODEJS_ORG_MIRROR',
  ].join('|')})$`,
  'i',
);

/** A user or a query in an address. */
const IN_ADDRESS = /:\/\/[^/\s]*@|[^\s/:]+:[^\s/]+@|\?\S+=/;
/** Some registries take their token as a part of the path. */
const IN_PATH = /\/(?=[\w-]*[a-z])(?=[\w-]*[A-Z])(?=[\w-]*\d)[\w-]*[A-Za-z\d]{16}|\/[\da-f]{32,}\b/;

function holdsCredential(value = ''): boolean {
  return IN_ADDRESS.test(value) || IN_PATH.test(value);
}

/** The names of the registry variables of `source`, by whether they may be passed on unasked. */
export function registryVariables(source: Environment): { open: string[]; secret: string[] } {
  const names = Object.keys(source).filter((name) => REGISTRY.test(name));
  return {
    open: names.filter((name) => !holdsCredential(source[name])),
    secret: names.filter((name) => holdsCredential(source[name])),
  };
}
