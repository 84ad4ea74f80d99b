import { Injectable } from '@nestjs/common';
import type { CodedError } from '../../config/errors.js';
import type { Copy } from '../copy/copy.js';
import { isRealFolder } from '../copy/private-repository.js';
import { type Workbench, Workbenches } from '../copy/workbench.js';
import { Screen } from '../screen.js';
import type { Container } from './container.js';
import { onForge } from './task-record.js';

/** Brings an agent's commits from its private repositories to lasting refs of the mirrors. */
@Injectable()
export class WorkSaver {
  constructor(
    private readonly benches: Workbenches,
    private readonly screen: Screen,
  ) {}

  /** The task branch first, then all else. Answers the names of the work that the gate keeps in the container. */
  async saveCommits(container: Container): Promise<string[]> {
    const withheld: string[] = [];
    for (const copy of container.copies) {
      if (copy.state.kind === 'task' && isRealFolder(copy.repository.objectsDir))
        await this.advanceBranch(container, copy);
      withheld.push(...(await this.saveSideWork(container, copy)));
    }
    return withheld;
  }

  /** Saves one copy's branches, stashes and detached commits. Answers as `saveCommits` does. */
  async saveSideWork(container: Container, copy: Copy): Promise<string[]> {
    const withheld: string[] = [];
    for (const [commit, name] of await this.sideWork(container, copy)) {
      const objection = await this.benches.with(copy.store, {}, async (bench) => {
        await this.adopt(bench, container, copy, commit);
        return this.saveAs(bench, container, copy, commit, name);
      });
      if (objection) withheld.push(name);
    }
    return withheld;
  }

  /** Copies a commit of the agent's to the workbench. */
  async adopt(bench: Workbench, container: Container, copy: Copy, commit: string): Promise<void> {
    copy.repository.borrowFrom(copy.store);
    await bench.adopt(copy.repository.objectsDir, [commit], this.inMirror(container, copy));
    await bench.adoptLfs(copy.repository.lfsDir);
  }

  /** What the gate says of a commit on the workbench. */
  objection(
    bench: Workbench,
    { record }: Container,
    { state }: Copy,
    head: string,
  ): Promise<CodedError | null> {
    const { gitDir, signal, lfsDir, store } = bench;
    const [base, known] = state.kind === 'task' ? [record.base, onForge(record)] : [state.commit, []];
    return this.screen.objection({ gitDir, head, known, base, lfsFolders: [lfsDir, store.lfsDir], signal });
  }

  /** Puts a commit of the workbench under `refs/saved/`, unless the gate objects. */
  async saveAs(
    bench: Workbench,
    container: Container,
    copy: Copy,
    commit: string,
    name: string,
  ): Promise<CodedError | null> {
    const objection = await this.objection(bench, container, copy, commit);
    if (objection) return objection;
    await bench.moveTo(copy.store.gitDir);
    await this.keep(container, copy, commit, name);
    return null;
  }

  /** Gives a commit that the mirror has a ref of its own. The id is in the name, so none is ever overwritten. */
  async keep(container: Container, copy: Pick<Copy, 'store'>, commit: string, name: string): Promise<void> {
    const ref = `refs/saved/${container.publicId}/${name.replace(/[^\w-]+/g, '-').slice(0, 80)}-${commit.slice(0, 12)}`;
    await copy.store.refs.write(ref, commit);
    const { safe, savedRefs } = container.record;
    container.update({ safe: [...safe, commit], savedRefs: [...new Set([...savedRefs, ref])] });
  }

  private async advanceBranch(container: Container, copy: Copy): Promise<void> {
    const commit = copy.repository.refs.read(container.ref);
    if (!commit || container.isSafe(commit, copy)) return;
    await this.benches.with(copy.store, {}, async (bench) => {
      await this.adopt(bench, container, copy, commit);
      const isNext = await bench.isAncestor(container.record.tip, commit);
      if (!isNext || (await this.objection(bench, container, copy, commit))) return;
      await bench.moveTo(copy.store.gitDir);
      await container.moveBranch(commit);
    });
  }

  /** The commits that only the private repository keeps alive. It costs no process when there are none. */
  private async sideWork(container: Container, copy: Copy): Promise<Map<string, string>> {
    const tips = [...copy.repository.tips()].filter(([id]) => !container.isSafe(id, copy));
    if (tips.length === 0 || !isRealFolder(copy.repository.objectsDir)) return new Map();
    copy.repository.borrowFrom(copy.store);
    return this.benches.with(copy.store, {}, async (bench) => {
      const read = async (args: string[], lines: string[]): Promise<string[]> =>
        (
          await bench.git.run(
            args,
            bench.reading(copy.repository.objectsDir, { input: `${lines.join('\n')}\n` }),
          )
        ).split('\n');
      const commits = await read(
        ['cat-file', '--batch-check=%(objectname)'],
        tips.map(([id]) => `${id}^{commit}`),
      );
      const { safe, superseded } = container.record;
      const settled = [...this.inMirror(container, copy), ...safe, ...superseded].map((id) => `^${id}`);
      const alone = new Set(
        await read(
          ['rev-list', '--ignore-missing', '--stdin'],
          [...commits.filter((id) => !id.includes(' ')), ...settled],
        ),
      );
      const reached = tips.filter((_, at) => !alone.has(commits[at] ?? '')).map(([id]) => id);
      container.update({ safe: [...safe, ...reached] });
      return new Map(
        tips.flatMap(([, name], at) =>
          alone.has(commits[at] ?? '') ? [[commits[at] ?? '', name] as const] : [],
        ),
      );
    });
  }

  private inMirror({ record }: Container, { state }: Copy): string[] {
    return state.kind === 'task' ? [record.tip, ...onForge(record)] : [state.commit];
  }
}
