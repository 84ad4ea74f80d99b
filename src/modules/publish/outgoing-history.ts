import { Injectable } from '@nestjs/common';
import type { Identity } from '../config/commit-settings.js';
import { Settings } from '../config/settings.js';
import { COMMITTER } from '../git/git-environment.js';
import { parseRawDiff, RAW_DIFF } from '../git/raw-diff.js';
import { type Author, CommitWriter, type StoredCommit } from '../mirror/commit-writer.js';
import type { StagingRepository } from '../workspace/staging/staging-repository.js';
import type { BranchState } from '../workspace/workspace-types.js';
import type { CommitMessages } from './commit-message.js';

/** The commits that a push of `head` would bring to the forge. */
export interface Outgoing {
  readonly staging: StagingRepository;
  readonly branch: BranchState;
  readonly head: string;
  /** Where the agent left the branch: `head`, or the commit below the daemon's own. */
  readonly agentHead: string;
  /** The newest commit of the base that `head` contains. */
  readonly upstream: string;
  readonly messages: CommitMessages;
}

const signature = ({ name, email }: Identity): string => `${name} <${email}>`;

/** Rewrites commits that the forge does not have, so that it will take them. Each method answers the new head. */
@Injectable()
export class OutgoingHistory {
  constructor(
    private readonly writer: CommitWriter,
    private readonly settings: Settings,
  ) {}

  /** Applies the committer, the signing key and the rules for messages. A commit that meets them keeps its id. */
  async conform(outgoing: Outgoing): Promise<string> {
    const { committer, signingKey } = this.settings.forge;
    const { staging, head, agentHead, upstream, messages, branch } = outgoing;
    const isOwnAlone = [upstream, ...branch.onForge].includes(agentHead);
    if (isOwnAlone && !committer && !signingKey && !messages.hasTemplate) return head;

    const commits = await this.writer.read(staging, rangeOf(outgoing));
    const unsigned = await this.writer.lackingSignature(staging, commits);
    const newIds = new Map<string, string>();
    for (const commit of commits) {
      const parents = commit.parents.map((id) => newIds.get(id) ?? id);
      const author = await this.authorOf(staging, commit);
      const message = this.signedOff(messages.reworded(commit.message, branch.ownMessages));
      const meetsRules =
        !unsigned.has(commit.id) &&
        !commit.parents.some((id) => newIds.has(id)) &&
        message.trimEnd() === commit.message.trimEnd() &&
        signature(author) === signature(commit.author) &&
        signature(committer ?? commit.committer) === signature(commit.committer);
      if (!meetsRules)
        newIds.set(commit.id, await this.writer.write(staging, { ...commit, parents, author, message }));
    }
    return newIds.get(head) ?? head;
  }

  /** One commit with the same files, or none if they are those of the commit below. */
  async squash(outgoing: Outgoing): Promise<string> {
    const { staging, head, messages } = outgoing;
    const commits = await this.writer.read(staging, rangeOf(outgoing));
    const tree = commits.at(-1)?.tree;
    if (!tree) return head;
    if (commits.length === 1 && commits[0]?.message.trimEnd() === messages.current)
      return this.conform(outgoing);

    const parents = await parentsOf(outgoing, commits);
    const [below = head] = parents;
    const isEmpty = parents.length === 1 && tree === (await staging.run(['rev-parse', `${below}^{tree}`]));
    return isEmpty ? below : this.writer.write(staging, { tree, parents, message: messages.current });
  }

  /** Whether a commit on the way has a file, or a version of one, that the head no longer has. */
  async holdsDroppedFiles(outgoing: Outgoing): Promise<boolean> {
    const { staging, head, upstream } = outgoing;
    const written = async (args: string[]): Promise<string[]> =>
      parseRawDiff(await staging.bytes(args))
        .filter(({ id }) => !/^0+$/.test(id))
        .map(({ path, id }) => `${id} ${path}`);
    const kept = new Set(await written(['diff-tree', ...RAW_DIFF, upstream, head]));
    const all = await written(['log', '--format=', '-c', ...RAW_DIFF, ...rangeOf(outgoing), '--']);
    return all.some((file) => !kept.has(file));
  }

  /** A person's commit that the daemon has carried onto a new base stays theirs. */
  private async authorOf(staging: StagingRepository, commit: StoredCommit): Promise<Author> {
    const { committer } = this.settings.forge;
    const { author } = commit;
    if (!committer || signature(author) === signature(committer)) return author;
    const isCarried =
      author.email !== COMMITTER.email &&
      signature(commit.committer) === signature(committer) &&
      (await staging.store.commitOf(commit.id)) !== null;
    return isCarried ? author : { ...author, ...committer };
  }

  /** A forge that demands a sign-off compares it with the author. */
  private signedOff(message: string): string {
    const signOff = (who: Identity): string => `Signed-off-by: ${signature(who)}`;
    return message.replaceAll(signOff(COMMITTER), () => signOff(this.settings.forge.committer ?? COMMITTER));
  }
}

function rangeOf({ head, upstream, branch }: Outgoing): string[] {
  return [head, ...[upstream, ...branch.onForge].map((id) => `^${id}`)];
}

/** The newest of the forge's commits that the work stands on: the task's branch first, then a base that it has merged. */
async function parentsOf(
  { staging, upstream }: Outgoing,
  commits: readonly StoredCommit[],
): Promise<string[]> {
  const own = new Set(commits.map(({ id }) => id));
  const below = [...new Set(commits.flatMap(({ parents }) => parents))].filter((id) => !own.has(id));
  const newest =
    below.length > 1 ? (await staging.run(['merge-base', '--independent', ...below])).split('\n') : below;
  return newest.sort((a, b) => Number(a === upstream) - Number(b === upstream));
}
