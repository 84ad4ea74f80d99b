import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Forge } from './forge.mjs';
import { quote } from './shell.mjs';

/** What the contenders of one comparison share: the forges and the agent. */
export class Arena {
  neighbours = [];
  superproject = null;
  /** A file without which the agent fails. */
  needs = '.git';
  #tasks = 0;

  /** With no `source`, the repository has one file. Each neighbour is another copy of the source. */
  static async create(folder, source, neighbourCount = 0) {
    const arena = new Arena(folder);
    const path = (name) => join(folder, 'forge', `${name}.git`);
    arena.forge = await (source ? Forge.copyOf(source, path('service')) : Forge.withOneFile(path('service')));
    for (let index = 1; index <= neighbourCount; index++) {
      const name = `neighbour-${index}`;
      arena.neighbours.push({ name, forge: await Forge.copyOf(arena.forge.path, path(name)) });
    }
    if (neighbourCount > 0) {
      arena.superproject = await Forge.withOneFile(path('superproject'));
      await arena.superproject.pin(arena.neighbours);
    }
    return arena;
  }

  constructor(folder) {
    this.folder = folder;
    this.home = join(folder, 'home');
    this.stamps = join(this.home, 'stamps');
    mkdirSync(this.stamps, { recursive: true });
  }

  /** The agent's shell line. It notes when it started, and adds a line to one file. */
  get agent() {
    return `date +%s%3N > ${quote(this.stamps)}/"$CONTROL_PLANE_TASK_PUBLIC_ID"; test -e ${quote(this.needs)} || exit 1; echo "$CONTROL_PLANE_TASK_PUBLIC_ID" >> ${quote(this.forge.editedFile)}; echo Edited one file.`;
  }

  startOf(task) {
    return Number(readFileSync(join(this.stamps, task.publicId), 'utf8'));
  }

  nextId() {
    return `B-${++this.#tasks}`;
  }

  /** Bare mirrors of every forge, for one contender. */
  async mirrors(owner) {
    const mirror = (forge, name) => forge.mirror(join(this.folder, owner, `${name}.git`));
    return {
      main: await mirror(this.forge, 'service'),
      superproject: this.superproject && (await mirror(this.superproject, 'superproject')),
      neighbours: await Promise.all(
        this.neighbours.map(async ({ name, forge }) => ({ name, path: await mirror(forge, name) })),
      ),
    };
  }

  get agentSettings() {
    return {
      HOME: this.home,
      CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: this.home,
      CONTROL_PLANE_AGENT_ADAPTER: 'command',
      CONTROL_PLANE_COMMAND: this.agent,
    };
  }

  /** The least that a daemon must be told to work here. */
  settings({ main, superproject, neighbours }) {
    return {
      ...this.agentSettings,
      CONTROL_PLANE_AGENT_REPO: main,
      CONTROL_PLANE_AGENT_PUSH_REMOTE: 'origin',
      ...(superproject && {
        CONTROL_PLANE_AGENT_NEIGHBOURS: neighbours.map(({ name, path }) => `${name}=${path}`).join(),
        CONTROL_PLANE_AGENT_SUPERPROJECT: superproject,
        CONTROL_PLANE_AGENT_SUPERPROJECT_REMOTE: 'origin',
      }),
    };
  }
}
