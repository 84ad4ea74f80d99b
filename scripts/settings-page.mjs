import { declarationsOf } from '../dist/modules/adapter/loading/parameters.js';
import { builtInPlugins, importDefault } from '../dist/modules/adapter/loading/plugin-locations.js';
import { DECLARATIONS } from '../dist/modules/config/declarations.js';

const INTRODUCTION = `<!-- Generated from the declarations by \`npm run generate\`. -->

# Settings

A flag wins over a variable, and a variable over the env file of \`cpa --settings <file>\`. A blank variable counts
as unset, but a blank database address is refused. A bad value stops the start with exit status 2. A daemon's log and
\`cpa doctor\` warn of a name that nothing reads.
The file holds \`NAME=value\` lines. \`$NAME\` in it is not filled in, and a value with \`#\` needs quotes.
Write a command that has quotes of its own inside another kind: \`X='"./a.sh" --flag "x"'\`.

| Kind | Written as |
|-|-|
| switch | \`1/0\`, \`true/false\`, \`yes/no\` or \`on/off\`, in any case |
| list | entries separated by commas or spaces; in an adapter's parameter, by commas only |
| path | absolute, relative to the current folder, or from \`~\` |
| size | bytes, or with a unit: \`500MB\`, \`20GB\`. Units are powers of 1024 |
| URL | \`http://\` or \`https://\`, with no password, query or fragment |

The image reads a few more variables, and takes secrets from files: see [The image](image.md#secrets-and-variables).`;

const HEADINGS = {
  connection: 'Control Plane',
  iam: 'IAM',
  host: 'Data, listener and log',
  runner: 'Runner',
  agent: "The agent's process and trace",
  budget: 'Budgets',
  pool: 'Working copies',
  forge: 'The forge',
  notify: 'Notifications',
  fleet: 'A Taimen fleet node',
  skillHost: 'Skills',
  profile:
    'Without an Agent description\n\nAn [Agent description](agents.md) replaces all of these, even where it is silent.',
};

const SHORT_KINDS = [
  [/^1\/0.*/, 'switch'],
  [/^a list.*/, 'list'],
  [/^a size.*/, 'size'],
  [/^an http.*/, 'URL'],
  [/^a whole number from (\d+) to (\d+)/, '$1–$2'],
  [/^a number of seconds from (\S+) to (\d+)/, 'seconds, $1–$2'],
  [/^(one of|an?) /, ''],
];

const code = (text) => (text ? `\`${text}\`` : '');
const kindOf = ({ kind }) =>
  SHORT_KINDS.reduce((text, [long, short]) => text.replace(long, short), kind.expected);
const table = (head, rows) =>
  [head, head.map(() => '-'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

function topicSection([topic, declarations]) {
  const rows = Object.values(declarations).map((each) => [
    code(each.variable),
    each.secret ? 'secret' : kindOf(each),
    code(each.fallback),
    each.meaning,
  ]);
  return `## ${HEADINGS[topic] ?? topic}\n\n${table(['Variable', 'Kind', 'Default', 'Meaning'], rows)}`;
}

const parameterTable = (declarations) =>
  table(
    ['Variable', 'Parameter', 'Kind', 'Default', 'Meaning'],
    declarations.map((each) => [
      code(each.variable),
      each.parameter.source === 'variable' ? '' : code(each.name),
      kindOf(each),
      each.parameter.required ? 'required' : code(each.fallback),
      each.meaning,
    ]),
  );

/** What the host gives an adapter that has no parameters of its own, but resumes sessions and takes tools. */
const SHARED = declarationsOf({ name: '', variablePrefix: '…', sessionKey: 'session', mcp: true });

function adapterSection(adapter) {
  const declarations = declarationsOf(adapter);
  const isOwn = ({ name }) => name in (adapter.parameters ?? {});
  const own = declarations.filter(isOwn);
  const shared = declarations.filter((each) => !isOwn(each)).map(({ variable }) => code(variable));
  const passed = [...(adapter.credentials ?? []), ...(adapter.variables ?? [])];
  return [
    `### ${adapter.name}`,
    adapter.description,
    own.length > 0 && parameterTable(own),
    `Shared settings: ${shared.join(', ')}.`,
    passed.length > 0 && `Passed on to the agent: ${passed.map(code).join(', ')}.`,
  ].filter(Boolean);
}

export async function settingsPage() {
  const plugins = await Promise.all(builtInPlugins().map(importDefault));
  const adapters = plugins
    .flatMap((plugin) => plugin.adapters ?? [])
    .sort((one, other) => one.name.localeCompare(other.name));
  const parts = [
    INTRODUCTION,
    ...Object.entries(DECLARATIONS).map(topicSection),
    '## Adapters',
    'With an Agent description, a setting that has a parameter comes from `executor.params` and not from its variable.\nOnly the `command` of `command`, and the `binary` and `args` of `acp`, fall back on their variables.',
    'These settings are shared. Each adapter below lists those that it has, under their full names.',
    parameterTable(SHARED),
    ...adapters.flatMap(adapterSection),
  ];
  return `${parts.join('\n\n')}\n`;
}
