import { Injectable } from '@nestjs/common';
import type { CodedError } from '../../errors/errors.js';
import { cipherObjection } from '../copy/cipher-check.js';
import type { Copy } from '../copy/copy.js';
import { isRealFolder } from '../copy/real-folders.js';
import { takeSnapshot } from '../copy/snapshot.js';
import { type StagingRepository, StagingRepositories } from '../staging/staging-repository.js';
import { CommitGate } from '../commit-gate.js';
import { removedTips } from './removed-history.js';
import type { TaskFolder } from './task-folder.js';
import { onForge } from './task-record.js';

/** Brings an agent's commits from its private repositories to lasting refs of the mirrors. */
@Injectable()
export class WorkSaver {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly gate: CommitGate,
  ) {}

  /** The task branch first, then all else. Answers the names of the work that the gate keeps in the task folder. */
  async saveCommits(taskFolder: TaskFolder): Promise<string[]> {
    const withheld: string[] = [];
    for (const copy of taskFolder.copies) {
      if (copy.state.kind === 'task' && isRealFolder(copy.repository.objectsDir))
        await this.advanceBranch(taskFolder, copy);
      withheld.push(...(await this.saveSideWork(taskFolder, copy)));
    }
    return withheld;
  }

  /** Saves one copy's branches, stashes and detached commits. Answers as `saveCommits` does. */
  async saveSideWork(taskFolder: TaskFolder, copy: Copy): Promise<string[]> {
    const withheld: string[] = [];
    for (const [commit, name] of await this.sideWork(taskFolder, copy)) {
      const objection = await this.stagingRepositories.with(copy.store, {}, async (staging) => {
        await this.adopt(staging, taskFolder, copy, commit);
        return this.saveAs(staging, taskFolder, copy, commit, name);
      });
      if (objection) withheld.push(name);
    }
    return withheld;
  }

  /** Copies a commit of the agent's to the staging repository. */
  async adopt(staging: StagingRepository, taskFolder: TaskFolder, copy: Copy, commit: string): Promise<void> {
    copy.repository.borrowFrom(copy.store);
    await staging.adopt(copy.repository.objectsDir, [commit], this.inMirror(taskFolder, copy));
    await staging.adoptLfs(copy.repository.lfsDir);
  }

  /** What the gate says of a commit on the staging repository. It passes over `excused`, and what the forge has. */
  async objection(
    staging: StagingRepository,
    { record }: TaskFolder,
    copy: Copy,
    head: string,
    excused: readonly string[] = [],
  ): Promise<CodedError | null> {
    const { gitDir, signal, lfsDir, store } = staging;
    const { state } = copy;
    const [base, known] =
      state.kind === 'task' ? [record.base, [...onForge(record), ...excused]] : [state.commit, []];
    const inClear = await cipherObjection(staging, copy, head, [base, ...known]);
    return (
      inClear ??
      this.gate.objection({ gitDir, head, known, base, lfsFolders: [lfsDir, store.lfsDir], signal })
    );
  }

  /** Puts a commit of the staging repository under `refs/saved/`, unless the gate objects. */
  async saveAs(
    staging: StagingRepository,
    taskFolder: TaskFolder,
    copy: Copy,
    commit: string,
    name: string,
  ): Promise<CodedError | null> {
    const objection = await this.objectionToSaving(staging, taskFolder, copy, commit);
    if (objection) return objection;
    await staging.moveTo(copy.store.gitDir);
    await this.keep(taskFolder, copy, commit, name);
    return null;
  }

  /** Gives a commit that the mirror has a ref of its own. The id is in the name, so none is ever overwritten. */
  async keep(taskFolder: TaskFolder, copy: Pick<Copy, 'store'>, commit: string, name: string): Promise<void> {
    const ref = savedRef(taskFolder, commit, name);
    await copy.store.refs.write(ref, commit);
    const { safe, savedRefs } = taskFolder.record;
    taskFolder.update({
      safe: [...new Set([...safe, commit])],
      savedRefs: [...new Set([...savedRefs, ref])],
    });
  }

  /** Saves the task copy's files as they are on disk, as one commit. Answers whether the gate let it. */
  saveFiles(taskFolder: TaskFolder, copy: Copy): Promise<boolean> {
    return this.stagingRepositories.with(copy.store, {}, async (staging) => {
      const snapshot = await takeSnapshot(staging, copy);
      const tree = snapshot.tree ?? (await staging.run(['rev-parse', `${copy.state.commit}^{tree}`]));
      const message = `${taskFolder.publicId}: uncommitted changes`;
      const commit = staging.commit({ tree, parents: [taskFolder.record.tip], message });
      return !(await this.saveAs(staging, taskFolder, copy, commit, 'uncommitted'));
    });
  }

  /** History that a person has removed from the forge may not go out again, but the mirror has it anyway. */
  private objectionToSaving(
    staging: StagingRepository,
    taskFolder: TaskFolder,
    copy: Copy,
    head: string,
  ): Promise<CodedError | null> {
    return this.objection(staging, taskFolder, copy, head, removedTips(taskFolder.record));
  }

  private async advanceBranch(taskFolder: TaskFolder, copy: Copy): Promise<void> {
    const commit = copy.repository.refs.read(taskFolder.ref);
    if (!commit || taskFolder.isSafe(commit, copy)) return;
    await this.stagingRepositories.with(copy.store, {}, async (staging) => {
      await this.adopt(staging, taskFolder, copy, commit);
      const isNext = await staging.isAncestor(taskFolder.record.tip, commit);
      if (!isNext || (await this.objectionToSaving(staging, taskFolder, copy, commit))) return;
      await staging.moveTo(copy.store.gitDir);
      await taskFolder.moveBranch(commit);
    });
  }

  /** The commits that only the private repository keeps alive. It costs no process when there are none. */
  private async sideWork(taskFolder: TaskFolder, copy: Copy): Promise<Map<string, string>> {
    const tips = [...copy.repository.tips()].filter(([id]) => !taskFolder.isSafe(id, copy));
    if (tips.length === 0 || !isRealFolder(copy.repository.objectsDir)) return new Map();
    copy.repository.borrowFrom(copy.store);
    return this.stagingRepositories.with(copy.store, {}, async (staging) => {
      const read = async (args: string[], lines: string[]): Promise<string[]> =>
        (
          await staging.git.run(
            args,
            staging.reading(copy.repository.objectsDir, { input: `${lines.join('\n')}\n` }),
          )
        ).split('\n');
      const commits = await read(
        ['cat-file', '--batch-check=%(objectname)'],
        tips.map(([id]) => `${id}^{commit}`),
      );
      const { safe, superseded } = taskFolder.record;
      const settled = [...this.inMirror(taskFolder, copy), ...safe, ...superseded].map((id) => `^${id}`);
      const alone = new Set(
        await read(
          ['rev-list', '--ignore-missing', '--stdin'],
          [...commits.filter((id) => !id.includes(' ')), ...settled],
        ),
      );
      const reached = tips.filter((_, at) => !alone.has(commits[at] ?? '')).map(([id]) => id);
      taskFolder.update({ safe: [...safe, ...reached] });
      return new Map(
        tips.flatMap(([, name], at) =>
          alone.has(commits[at] ?? '') ? [[commits[at] ?? '', name] as const] : [],
        ),
      );
    });
  }

  private inMirror({ record }: TaskFolder, { state }: Copy): string[] {
    return state.kind === 'task' ? [record.tip, ...onForge(record), ...removedTips(record)] : [state.commit];
  }
}

export function savedRef({ publicId }: TaskFolder, commit: string, name: string): string {
  return `refs/saved/${publicId}/${name.replace(/[^\w-]+/g, '-').slice(0, 80)}-${commit.slice(0, 12)}`;
}
