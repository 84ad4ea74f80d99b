import { createHash } from 'node:crypto';
import type { Data } from '../../validation/problems.js';
import type { Placement } from './description.js';

export interface ManifestInput {
  readonly key: string;
  readonly placement: Placement;
  readonly stopped: boolean;
  readonly skillsOnly: boolean;
  readonly image: string;
  readonly server: string;
  readonly namespace?: string;
  /** Size of each replica's volume, as a Kubernetes quantity. */
  readonly storage: string;
  readonly storageClass?: string;
  /** The Secret whose key `forge-token` git uses. */
  readonly forgeSecret: string;
  readonly env: Readonly<Record<string, string>>;
}

const USER = 10_001;
const PORT = 8787;
/** Time to save and push work in progress once the drain is over. */
const SECONDS_AFTER_DRAIN = 360;
/** Agents' temporary files lie there. Past this size Kubernetes evicts the pod, before the node's disk fills. */
const TMP_LIMIT = '10Gi';
/** A StatefulSet's pods get a label of its name and 11 more characters, and a label holds 63. */
const LONGEST_NAME = 52;

/** The name of an agent's StatefulSet, and of the Secret that holds its key. */
export function workloadName(key: string): string {
  const name = `cpa-agent-${key}`;
  if (name.length <= LONGEST_NAME && !name.endsWith('-')) return name;
  const hash = createHash('sha256').update(key).digest('hex').slice(0, 8);
  return `${name.slice(0, LONGEST_NAME - hash.length - 1)}-${hash}`;
}

/** One agent's runners, and their disruption budget. */
export function workload(input: ManifestInput): Data[] {
  const name = workloadName(input.key);
  const labels = { 'app.kubernetes.io/name': 'cpa-agent', 'app.kubernetes.io/instance': name };
  const metadata = { name, namespace: input.namespace, labels };
  const budget = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    // A runner that cannot take work must not hold up the draining of its node.
    spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector: { matchLabels: labels } },
  };
  return [statefulSet(input, metadata), budget];
}

/** A pod that exits 75 is restarted by Kubernetes and reads the new revision. */
function statefulSet(input: ManifestInput, metadata: { name: string; labels: Data }): Data {
  const { name, labels } = metadata;
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata,
    spec: {
      serviceName: name,
      replicas: input.stopped ? 0 : input.placement.replicas,
      podManagementPolicy: 'Parallel',
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod(input) },
      volumeClaimTemplates: [
        {
          metadata: { name: 'data' },
          spec: {
            accessModes: ['ReadWriteOnce'],
            storageClassName: input.storageClass,
            resources: { requests: { storage: input.storage } },
          },
        },
      ],
    },
  };
}

function pod(input: ManifestInput): Data {
  const { key, placement, forgeSecret } = input;
  const named = [...new Set(placement.secrets)].map((file) => ({
    secret: {
      name: file
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/-$/, ''),
      items: [{ key: file, path: file }],
    },
  }));
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: placement.drainSeconds + SECONDS_AFTER_DRAIN,
    affinity: nodeAffinity(placement.requires),
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      fsGroup: USER,
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [container(input)],
    volumes: [
      { name: 'secrets', projected: { sources: [{ secret: { name: workloadName(key) } }, ...named] } },
      {
        name: 'forge',
        secret: {
          secretName: forgeSecret,
          optional: true,
          items: [{ key: 'forge-token', path: 'forge-token' }],
        },
      },
      { name: 'tmp', emptyDir: { sizeLimit: TMP_LIMIT } },
    ],
  };
}

function container({ key, image, server, skillsOnly, env, placement }: ManifestInput): Data {
  const { cpus, memoryMb } = placement.resources;
  const resources = { cpu: cpus?.toString(), memory: memoryMb && `${memoryMb}Mi` };
  const variables = {
    ...env,
    CONTROL_PLANE_SERVER: server,
    CONTROL_PLANE_AGENT_KEY: key,
    CONTROL_PLANE_AGENT_CONFIG: 'revision',
    CONTROL_PLANE_AGENT_WHEN_STOPPED: 'wait',
    CONTROL_PLANE_AGENT_PORT: String(PORT),
    RUNNER_MODE: skillsOnly ? 'skills' : 'agent',
  };
  return {
    name: 'runner',
    image,
    args: ['run'],
    // Kubernetes expands `$(NAME)` in a value, and reads `$$` as `$`.
    env: Object.entries(variables).map(([name, value]) => ({ name, value: value.split('$').join('$$') })),
    ports: [{ name: 'http', containerPort: PORT }],
    resources: { requests: resources, limits: resources },
    startupProbe: probe('live', 2, 60),
    livenessProbe: probe('live', 20, 6),
    readinessProbe: probe('rollout', 10, 3),
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    // Whole folders, since Kubernetes does not refresh a file that is mounted by `subPath`.
    volumeMounts: [
      { name: 'data', mountPath: '/runner' },
      { name: 'tmp', mountPath: '/tmp' },
      { name: 'secrets', mountPath: '/run/secrets', readOnly: true },
      { name: 'forge', mountPath: '/run/fleet', readOnly: true },
    ],
  };
}

function probe(name: string, periodSeconds: number, failureThreshold: number): Data {
  return {
    httpGet: { path: `/health/${name}`, port: 'http' },
    periodSeconds,
    failureThreshold,
    timeoutSeconds: 5,
  };
}

/** `name` asks that a node has the label, and `name=value` that it has that value. */
function nodeAffinity(requires: readonly string[]): Data | undefined {
  if (requires.length === 0) return undefined;
  const matchExpressions = requires.map((label) => {
    const [key, value] = label.split('=');
    return value === undefined ? { key, operator: 'Exists' } : { key, operator: 'In', values: [value] };
  });
  return {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
    },
  };
}
