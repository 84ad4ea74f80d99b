import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { freePort, toolsFolder } from './tools.js';

/** A real Kubernetes control plane on loopback. It has no kubelet, so pods are placed but never run. */
export async function startCluster(folder: string) {
  const program = (name: string) => join(toolsFolder('kubernetes'), 'bin', name);
  const file = (name: string, content: string) => (
    writeFileSync(join(folder, name), content),
    join(folder, name)
  );
  const options = { cwd: folder, env: { HOME: folder }, extendEnv: false };
  const children: ReturnType<typeof start>[] = [];
  let failure: string | undefined;
  const start = (name: string, ...args: string[]) => {
    const child = execa(program(name), args, { ...options, reject: false });
    void child.then(({ shortMessage, stderr }) => (failure ??= `${shortMessage}\n${stderr?.slice(-2000)}`));
    return child;
  };
  const stop = () => Promise.all(children.map((child) => (child.kill('SIGKILL'), child)));

  const [client, peer, port] = await Promise.all([freePort(), freePort(), freePort()]);
  const etcd = `http://127.0.0.1:${client}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const signingKey = file('signing.pem', privateKey.export({ type: 'pkcs1', format: 'pem' }).toString());
  const kubeconfig = `--kubeconfig=${file(
    'kubeconfig',
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        {
          name: 'test',
          cluster: {
            server: `https://127.0.0.1:${port}`,
            'certificate-authority': join(folder, 'apiserver.crt'),
          },
        },
      ],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace: 'cpa' } }],
      'current-context': 'test',
    }),
  )}`;
  const kubectl = async (args: string[], input = '') =>
    (await execa(program('kubectl'), [kubeconfig, ...args], { ...options, input })).stdout;

  children.push(
    start(
      'etcd',
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=http://127.0.0.1:${peer}`,
    ),
    start(
      'kube-apiserver',
      `--etcd-servers=${etcd}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${port}`,
      `--cert-dir=${folder}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/24',
      `--token-auth-file=${file('tokens.csv', `${token},admin,admin,system:masters`)}`,
      '--authorization-mode=RBAC',
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      '--service-account-issuer=https://cluster.invalid',
      // Only a kubelet would lift the taint that this puts on a new node.
      '--disable-admission-plugins=TaintNodesByCondition',
    ),
  );
  try {
    await vi.waitFor(async () => failure ?? (await kubectl(['get', '--raw=/readyz'])), {
      timeout: 120_000,
      interval: 1000,
    });
    if (failure) throw new Error(failure);
  } catch (error) {
    await stop();
    throw error;
  }
  const alone = [kubeconfig, '--leader-elect=false', '--secure-port=0'];
  children.push(
    start('kube-scheduler', ...alone),
    start(
      'kube-controller-manager',
      ...alone,
      '--controllers=disruption,statefulset,deployment,replicaset,serviceaccount,persistentvolume-binder',
    ),
  );
  return { kubectl, stop };
}
