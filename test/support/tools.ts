import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where `.ci/services/<name>.sh` installs its programs. */
export const toolsFolder = (name: string) =>
  join(process.env.CPA_TOOLS ?? join(homedir(), '.cache', 'control-plane-agent-ci'), name);

/** For a program that cannot pick a loopback port and say which. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
