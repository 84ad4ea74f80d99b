import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

export const RUN_PORT_VARIABLE = 'CONTROL_PLANE_RUN_PORT';
export const RUN_PORTS = 10;

/** Blocks between 20000 and 30000: below the ports that the kernel hands out, and those of Kubernetes' nodes. */
const FIRST_PORT = 20_000;
const BLOCK = 20;
const BLOCKS = 500;
const TRIES = 50;

export interface RunPorts {
  readonly first: number;
  release(): void;
}

/**
 * Finds ten free ports in a row, or null on a host that has none to give. The daemon listens on a further port of
 * their block, which tells every runner on the host that it is taken, and ends with the daemon.
 */
export async function reservePorts(preferred?: number | null): Promise<RunPorts | null> {
  for (let tries = 0; tries < TRIES; tries++) {
    const first = (tries === 0 && preferred) || FIRST_PORT + randomInt(BLOCKS) * BLOCK;
    const marker = await listen(first + BLOCK - 1, '127.0.0.1');
    if (!marker) continue;
    const probes = await Promise.all(Array.from({ length: RUN_PORTS }, (_, at) => listen(first + at)));
    for (const probe of probes) probe?.close();
    if (probes.every(Boolean)) return { first, release: () => void marker.close() };
    marker.close();
  }
  return null;
}

export function portVariables(first: number | null | undefined): Record<string, string> {
  return first ? { [RUN_PORT_VARIABLE]: `${first}` } : {};
}

function listen(port: number, host?: string): Promise<Server | null> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on('error', () => resolve(null)).listen(port, host, () => resolve(server));
  });
}
