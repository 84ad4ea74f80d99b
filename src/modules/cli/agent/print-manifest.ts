import { stringify } from 'yaml';
import { readDescriptionFile } from '../../config/agent/description-file.js';
import { workload, workloadName } from '../../config/agent/manifest.js';
import { SettingsError } from '../../errors/errors.js';
import { holdsCredentials } from '../../config/repository-address.js';
import { httpUrl } from '../../config/setting-kinds.js';
import type { Settings } from '../../config/settings.js';
import { namesSecret } from '../../config/skill-rules.js';
import { printJson } from '../output.js';

export interface ManifestOptions {
  readonly image?: string;
  readonly server: string;
  readonly namespace?: string;
  readonly storage: string;
  readonly storageClass?: string;
  readonly forgeSecret: string;
  readonly env?: readonly string[];
  readonly json?: boolean;
}

export async function printManifest(
  settings: Settings,
  file: string,
  options: ManifestOptions,
): Promise<void> {
  const { key, spec } = (await readDescriptionFile(file, settings.environment)).description;
  const image = options.image ?? spec.executor?.image;
  const server = httpUrl.parse(options.server);
  if (spec.placement === 'none') {
    throw new SettingsError(
      `${file}: spec.placement is "none", so nothing places this agent. Remove that line.`,
    );
  }
  if (!image) throw new SettingsError(`Give --image, or set spec.executor.image in ${file}.`);
  if (!server) throw new SettingsError(`--server must be ${httpUrl.expected}.`);
  if (!/^\d+(\.\d+)?[MGT]i?$/.test(options.storage))
    throw new SettingsError('--storage must be a size such as 20Gi.');

  const items = workload({
    ...options,
    key,
    image,
    server,
    placement: spec.placement,
    stopped: spec.state === 'stopped',
    skillsOnly: spec.executor?.kind === 'skills',
    env: Object.fromEntries((options.env ?? []).map(plainVariable)),
  });
  if (options.json) return printJson({ apiVersion: 'v1', kind: 'List', items });
  const header = `# The Secret ${workloadName(key)} must hold this agent's key as api-key, or its IAM token as agent-pat.`;
  // Kubernetes reads YAML 1.1, in which words such as `on` and `no` need quotes.
  const documents = items.map((item) => stringify(item, { version: '1.1', aliasDuplicateObjects: false }));
  process.stdout.write(`${header}\n${documents.join('---\n')}`);
}

function plainVariable(pair: string): [string, string] {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
  if (name === undefined || value === undefined) throw new SettingsError('--env takes NAME=VALUE.');
  if (namesSecret(name.toUpperCase()) || holdsCredentials(value)) {
    throw new SettingsError(
      `--env ${name} would put a secret in the manifest. List it in placement.secrets instead.`,
    );
  }
  return [name, value];
}
