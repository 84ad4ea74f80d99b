/** A module may import the modules of later rows only. Modules in one row stay apart. */
const layers = [
  ['cli'],
  ['host'],
  ['runner', 'health', 'server'],
  ['skills', 'forge'],
  ['publish', 'adapter'],
  ['workspace'],
  ['neighbour'],
  ['mirror'],
  ['git', 'test-services'],
  ['process', 'control-plane', 'gateway'],
  ['network'],
  ['config'],
  ['validation'],
  ['logging', 'protocol'],
  ['portability'],
  ['errors', 'concurrency'],
];

const layerRules = layers.flatMap((row, index) =>
  row.map((name) => ({
    name: `${name}-imports-downwards`,
    severity: 'error',
    from: { path: `^src/modules/${name}/` },
    to: {
      path: '^src/modules/',
      pathNot: `^src/modules/(${[name, ...layers.slice(index + 1).flat()].join('|')})/`,
    },
  })),
);

module.exports = {
  forbidden: [
    ...layerRules,
    {
      name: 'task-folders-stay-behind-the-workspace',
      severity: 'error',
      from: { pathNot: '^src/modules/workspace/' },
      to: { path: '^src/modules/workspace/(task-folder|copy|trees)/' },
    },
    {
      name: 'server-uses-protocol-types-only',
      severity: 'error',
      from: { path: '^src/modules/server/' },
      to: { path: '^src/modules/control-plane/' },
    },
    {
      name: 'plugins-use-the-public-api',
      severity: 'error',
      from: { path: '^src/plugins/' },
      to: { path: '^src/modules/' },
    },
    {
      name: 'plugins-load-dynamically',
      severity: 'error',
      from: { path: '^src/modules/' },
      to: { path: '^src/plugins/' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'no-dev-dependencies-at-run-time',
      severity: 'error',
      from: { path: '^src/' },
      to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'], dependencyTypesNot: ['type-only', 'npm'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules|^dist/' },
    tsPreCompilationDeps: 'specify',
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
