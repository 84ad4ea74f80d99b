import { resolve } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { cpa } from '../support/cpa.js';
import { writeDescription } from '../support/descriptions.js';
import { makeFolder, removeFolder } from '../support/scratch.js';
import { startCluster } from '../support/cluster.js';

const ROOT = resolve(import.meta.dirname, '../..');
const folder = makeFolder();
let cluster: Awaited<ReturnType<typeof startCluster>>;

const NODES = [
  { name: 'fits-one', cpu: 4, memory: '64Gi', labels: { pool: 'agents', gpu: 'a' } },
  { name: 'fits-two', cpu: 64, memory: '10Gi', labels: { pool: 'agents', gpu: 'b' } },
  { name: 'too-small', cpu: 2, memory: '64Gi', labels: { pool: 'agents', gpu: 'a' } },
  { name: 'lacks-a-label', cpu: 64, memory: '64Gi', labels: { pool: 'agents' } },
  { name: 'wrong-value', cpu: 64, memory: '64Gi', labels: { pool: 'web', gpu: 'a' } },
];

const apply = (manifest: string, ...flags: string[]) =>
  cluster.kubectl(['apply', '--validate=strict', '--warnings-as-errors', '-f', '-', ...flags], manifest);

async function manifestOf(file: string) {
  const args = [
    'agent',
    'manifest',
    file,
    '--image',
    'cpa:test',
    '--server',
    'http://cpa-server:8787',
    '--env',
    'CONTROL_PLANE_AGENT_SPARES=on',
  ];
  const { stdout, stderr } = await cpa(folder, args, { REPO_URL: 'https://forge.example/a.git' });
  expect(stderr).toBe('');
  return stdout;
}

/** For each pod, its node or else why it has none. */
async function places(selector: string) {
  const { items } = JSON.parse(await cluster.kubectl(['get', 'pods', '-l', selector, '-o', 'json']));
  return items
    .filter(({ metadata }: any) => !metadata.deletionTimestamp)
    .map(({ spec, status }: any) => spec.nodeName ?? status.conditions?.[0].message ?? '')
    .sort();
}

beforeAll(async () => {
  cluster = await startCluster(folder);
  const nodes = NODES.map(({ name, cpu, memory, labels }) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    status: { capacity: { cpu, memory, pods: 50 }, allocatable: { cpu, memory, pods: 50 } },
  }));
  const volumes = Array.from({ length: 8 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `disk-${index}` },
    spec: {
      capacity: { storage: '20Gi' },
      accessModes: ['ReadWriteOnce'],
      hostPath: { path: `${folder}/disk-${index}` },
    },
  }));
  await cluster.kubectl(
    ['create', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...nodes, ...volumes] }),
  );
  await cluster.kubectl(['apply', '-f', `${ROOT}/deploy/kubernetes/namespace.yaml`]);
});

afterAll(async () => {
  await cluster?.stop();
  await removeFolder(folder);
});

it('binds runners only to nodes with their labels and room, and scales a stopped agent to zero', async () => {
  const placement = {
    requires: ['pool=agents', 'gpu'],
    secrets: ['Model_Key'],
    replicas: 4,
    resources: { cpus: 3, memoryMb: 4096 },
  };
  const pods = () => places('app.kubernetes.io/instance=cpa-agent-coder');
  await apply(await manifestOf(writeDescription(folder, { placement })));
  await expect
    .poll(pods, { interval: 1000 })
    .toEqual([
      expect.stringMatching(/Insufficient.*2 node\(s\) didn't match/),
      'fits-one',
      'fits-two',
      'fits-two',
    ]);

  const guarded = [
    'get',
    'pdb',
    'cpa-agent-coder',
    '-o',
    'jsonpath={.status.expectedPods} {.status.desiredHealthy}',
  ];
  await expect.poll(() => cluster.kubectl(guarded), { interval: 1000 }).toBe('4 3');

  await apply(await manifestOf(writeDescription(folder, { placement, state: 'stopped' })));
  await expect.poll(pods, { interval: 1000 }).toEqual([]);
  const claims = await cluster.kubectl(['get', 'pvc', '-o', 'name']);
  expect(claims.match(/data-cpa-agent-coder-\d/g)).toHaveLength(4);
});

it('runs an agent with the longest key', async () => {
  await apply(
    await manifestOf(writeDescription(folder, { placement: { requires: ['pool=web'] } }, 'x'.repeat(63))),
  );
  await expect
    .poll(() => places('app.kubernetes.io/name=cpa-agent'), { interval: 1000 })
    .toContain('wrong-value');
});

it.each(['coder', 'neighbours', 'catalog'])('accepts the manifest of the example %s', async (name) => {
  expect(await apply(await manifestOf(`${ROOT}/config/${name}.yaml`), '--dry-run=server')).toContain(
    'statefulset.apps/cpa-agent-',
  );
});

it('places the server and its database, under the restricted policy', async () => {
  await apply(await cluster.kubectl(['kustomize', `${ROOT}/deploy/kubernetes`]));
  const onNode = expect.toBeOneOf(NODES.map(({ name }) => name));
  await expect
    .poll(() => places('app.kubernetes.io/name in (cpa-server, cpa-database)'), { interval: 1000 })
    .toEqual([onNode, onNode, onNode]);
  const { spec } = JSON.parse(await cluster.kubectl(['get', 'deploy', 'cpa-server', '-o', 'json'])).spec
    .template;
  expect(spec.containers[0].lifecycle.preStop).toBeDefined();
  expect(spec.volumes).toContainEqual({ name: 'tmp', emptyDir: { sizeLimit: '1Gi' } });
});

it('has that policy in force', async () => {
  const rootly = (await manifestOf(writeDescription(folder, {}, 'rootly'))).replace(
    'runAsNonRoot: true',
    'runAsNonRoot: false',
  );
  await expect(apply(rootly, '--dry-run=server')).rejects.toThrow('violate PodSecurity');
});
