import { join } from 'node:path';
import { baseline } from '../contenders/baseline.mjs';
import { warmDaemon } from '../contenders/daemon.mjs';
import { recordProtocol, Replay } from '../contenders/protocol.mjs';
import { reuse } from '../contenders/trees.mjs';
import { Arena } from '../lib/arena.mjs';
import { ControlPlane } from '../lib/control-plane.mjs';
import { delayed, serveGit } from '../lib/distance.mjs';
import { ratioRow } from '../lib/figures.mjs';
import { interleave } from './rounds.mjs';

const ROUND_TRIP_MS = 40;

/** With the forge and the Control Plane far away, against a reused tree whose runner makes one call after another. */
export async function measureDistance(folder, source) {
  const recording = await recordProtocol(join(folder, 'recording'));
  const arena = await Arena.create(folder, source);
  arena.forge.url = `${await delayed(await serveGit(arena.forge.path), ROUND_TRIP_MS)}/service.git`;
  const farServer = async (name) => {
    const server = await ControlPlane.serve(join(folder, name));
    server.runnerEnv.CONTROL_PLANE_SERVER = await delayed(server.daemon.url, ROUND_TRIP_MS);
    return server;
  };
  const replay = await Replay.open(recording, await farServer('server'), { inARow: true });
  const daemon = await warmDaemon(arena, { server: await farServer('own-server') });
  const contenders = [daemon, await baseline('reuse', arena, replay, reuse(false))];
  await interleave(arena, contenders, 3);
  const samples = await interleave(arena, contenders, 9);
  replay.close();
  await Promise.all([daemon.stop(), replay.controlPlane.stop()]);
  const handedIn = (name) => samples[name].map((sample) => sample.handedIn);
  return [
    ratioRow(
      `Claim to handed in, ${ROUND_TRIP_MS} ms away, against reuse`,
      handedIn('daemon'),
      handedIn('reuse'),
      1.5,
    ),
  ];
}
