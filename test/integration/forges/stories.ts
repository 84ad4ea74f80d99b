// What a team does on its forge. Each story has its own issue, so they can share a daemon.
import { expect } from 'vitest';
import type { TestForge } from '../../support/forges/index.js';
import { git } from '../../support/repositories.js';
import { issueAt, PATIENT, pullAt, type Team } from './support.js';

const soon = <Value>(read: () => Value) => expect.poll(read, PATIENT);

export function issueStories(site: TestForge, { repository, issue, says, tasks, follow, polls, api }: Team) {
  return {
    async 'an issue runs once, also after its merge, with no hidden text, later edit or words of a stranger'() {
      const body = 'Greet them.<!-- HIDDEN-ONE --> ![HIDDEN-TWO](http://127.0.0.1/a.png) Ha\u200Bllo';
      const script = (attempt) => (attempt === 1 ? { shell: 'true', summary: 'In which language?' } : {});
      const work = follow('Greet', script);
      const { number } = await repository.openIssue('Greet', body, 'stranger');
      const place = issueAt(number);
      await repository.comment(place, 'Be polite.', 'reviewer');
      await repository.comment(place, 'STRANGE-ONE', 'stranger');
      await repository.label(number, 'agent');
      await says(place, /waits for an answer[^]*In which language\?/);
      expect(work.prompt()).toMatch(/Greet them\.[^]*Hallo[^]*reviewer \(human\)[^]*Be polite/);

      await repository.editIssue(number, { body: 'EDITED' }, 'stranger');
      await repository.comment(place, `@${site.bot} STRANGE-TWO`, 'stranger');
      await says(place, /stranger wrote starts no attempt[^]*has been edited/);
      await work.reaches('review', 1);
      await repository.comment(place, 'German.');
      await work.reaches('review', 2);
      expect(work.prompt()).toContain('German.');
      expect(work.prompt()).not.toMatch(/HIDDEN|STRANGE|EDITED/);

      const pull = await work.pull();
      expect(pull.body).toMatch(
        new RegExp(`^## Summary[^]*Done\\.[^]*Cost: \\$0\\.50[^]*Closes #${number}\\b[^]*- \\[ \\] Tested`),
      );
      await repository.merge(pull.number, 'squash');
      await work.reaches('done', 2);
      await says(place, /is done/);
      await soon(() => repository.tip(pull.branch)).toBe(null);
      await polls(2);
      expect(await tasks('Greet')).toHaveLength(1);
    },

    async 'removing the label cancels the task, and a new label starts another'() {
      const work = await issue('Relabel');
      const pull = await work.pull();
      await repository.unlabel(work.number, 'agent');
      await work.reaches('cancelled', 1);
      await soon(async () => (await work.pulls())[0].state).toBe('closed');
      await repository.label(work.number, 'agent');
      await work.reaches('review', 2);
      expect((await work.pull()).number).not.toBe(pull.number);
      await repository.close(work.place);
      await work.reaches('cancelled', 2);
      await says(work.place, /is cancelled/);
    },

    async 'a closed pull request is not opened again, and a deleted status comment is'() {
      const work = await issue('Unwanted');
      const pull = await work.pull();
      await says(work.place, /ready for review/);
      await repository.deleteComment(work.place, (await repository.comments(work.place))[0].id);
      await repository.close(pullAt(pull.number));
      await work.reaches('cancelled', 1);
      await says(work.place, /is cancelled/);
      await polls(3);
      expect([(await work.pulls()).length, (await tasks('Unwanted')).length]).toEqual([1, 1]);
      expect(repository.tip(pull.branch)).toBe(pull.head);
    },

    async 'a pull request that a person reopens is back in review, and hears feedback'() {
      const work = await issue('Second thoughts');
      const place = pullAt((await work.pull()).number);
      await repository.close(place);
      await work.reaches('cancelled', 1);
      await repository.reopen(place);
      await work.reaches('review', 1);
      await repository.comment(place, `@${site.bot} go on`);
      await work.reaches('review', 2);
      expect(await work.pull()).toMatchObject({ number: place.number, state: 'open' });
    },

    async 'an issue is added by hand once, and a reply unblocks it'() {
      const work = follow('By hand', (attempt) => (attempt === 1 ? { blocked: 'Which file?' } : {}));
      const { number, url } = await repository.openIssue('By hand', 'No label.');
      const { id } = await api('/ext/tasks:import', { issue: url });
      expect((await api('/ext/tasks:import', { issue: `${url}#top` })).id).toBe(id);
      const elsewhere = await api('/ext/tasks:import', { issue: url.replace('127.0.0.1', 'example.com') });
      expect(elsewhere.error.code).toBe('repository_unknown');
      await says(issueAt(number), /is blocked[^]*Which file\?/);
      await repository.comment(issueAt(number), 'Any file.');
      await work.reaches('review', 2);
      expect(work.prompt()).toContain('Any file.');
    },
  };
}

export function feedbackStories(
  site: TestForge,
  { repository, issue, says, polls, push, botComments }: Team,
) {
  return {
    async 'the thread, a review and its inline comments reach the agent together, and all pushes share one status comment'() {
      let release;
      const held = new Promise((resolve) => (release = resolve));
      const work = await issue('Review', async (attempt) => void (attempt === 2 && (await held)));
      const { number } = await work.pull();
      const path = `${(await work.task()).publicId}.txt`;
      await repository.comment(pullAt(number), 'By the way, mind Windows.');
      await repository.review(number, { verdict: 'request_changes', body: 'STRANGE' }, 'stranger');
      await says(pullAt(number), /stranger wrote starts no attempt/);
      await work.reaches('review', 1);

      const inline = [{ path, line: 1, body: 'Spell the number out.' }];
      await repository.review(
        number,
        { verdict: 'request_changes', body: 'Nearly there.', inline },
        'reviewer',
      );
      await work.reaches('running', 2);
      for (const part of ['mind Windows', 'Nearly there.', `On ${path}:1`, 'Spell the number out.'])
        expect(work.prompt()).toContain(part);
      expect(work.prompt()).not.toContain('STRANGE');

      await repository.comment(pullAt(number), `@${site.bot} add a heading`);
      await repository.comment(pullAt(number), `@${site.bot} and a footer`, 'reviewer');
      await polls(2);
      release();
      await work.reaches('review', 3);
      expect(work.prompt()).toMatch(/add a heading[^]*and a footer/);
      await repository.comment(pullAt(number), `@${site.bot} once more`);
      await work.reaches('review', 4);
      await polls(3);
      await work.reaches('review', 4);
      expect(
        [await botComments(pullAt(number)), await botComments(work.place), await work.pulls()].map(
          ({ length }) => length,
        ),
      ).toEqual([1, 1, 1]);
    },

    async 'stale CI wakes nobody, a green head hides no later failure, and rounds are capped'() {
      const work = await issue('Red');
      const first = await work.pull();
      await repository.setStatus(first.head, 'lint', 'success');
      await soon(async () => (await work.standing()).ci).toEqual({ state: 'passed', failed: [] });
      await repository.comment(pullAt(first.number), `@${site.bot} go on`);
      await work.reaches('review', 2);
      await repository.setStatus(first.head, 'lint', 'failure', 'STALE');
      await polls(2);
      for (const turns of [2, 3, 4, 5]) {
        await work.reaches('review', turns);
        await repository.setStatus((await work.pull()).head, 'lint', 'failure', `Line ${turns} is too long`);
      }
      await work.reaches('blocked', 5);
      expect(work.prompt()).toContain('Line 4 is too long');
      expect(work.prompt()).not.toContain('STALE');
      await says(pullAt(first.number), /is blocked[^]*3 attempts that no person asked for/);
      await repository.comment(pullAt(first.number), 'Wrap it.');
      await work.reaches('review', 6);
    },

    async "a person's push is kept, costs no turn, and needs its own approval"() {
      const work = await issue('Push');
      const pull = await work.pull();
      await work.approve();
      await soon(async () => (await work.standing()).wait).toMatch(/does not merge it yet/);
      const pushed = push(pull.branch, { 'mine.txt': 'mine\n' });
      await work.reaches('review', 1);
      await work.approve();
      await says(pullAt(pull.number), /does not merge it yet/);
      await work.reaches('verifying', 1);
      await repository.review(pull.number, { verdict: 'approve' }, 'reviewer');
      await work.reaches('done', 1);
      await soon(() => repository.tip(pull.branch)).toBe(null);
      git(repository.checkout, 'fetch', '-q', 'origin');
      expect(git(repository.checkout, 'log', '--format=%H', 'origin/main')).toContain(pushed);
    },

    async "other people's pull requests are left alone"() {
      git(repository.checkout, 'switch', '-q', '-c', 'task/theirs');
      const head = repository.commit({ 'theirs.txt': 'theirs\n' });
      const number = await repository.openPullRequest('task/theirs', 'Theirs');
      await repository.comment(pullAt(number), `@${site.bot} mend this`);
      await repository.setStatus(head, 'lint', 'failure');
      await polls(4);
      expect([await botComments(pullAt(number)), repository.tip('task/theirs')]).toEqual([[], head]);
    },
  };
}

export function textStories(site: TestForge, { repository, issue, push, polls }: Team) {
  return {
    async "an agent's text closes no other issue, runs no quick action, mentions nobody and does not wake the bot"() {
      const other = await repository.openIssue('Unrelated', 'Stays open.');
      const summary = `Fixes #${other.number}, closes ${other.url}\r\n/merge\n@reviewer @${site.bot} again\n\`\`\``;
      const shell = `touch loud; git add loud; git commit -qm 'Add it' -m 'Closes #${other.number}'; touch louder`;
      const work = await issue(`Loud, which fixes #${other.number}`, () => ({ summary, shell }));
      const pull = await work.pull();
      expect(pull.body).toContain('reviewer');
      expect(pull.body).not.toMatch(/@reviewer|^[\s>]*\/merge/m);
      git(repository.checkout, 'fetch', '-q', 'origin');
      expect(git(repository.checkout, 'log', '-2', '--format=%B', pull.head)).toMatch(
        /fixes #\u200B\d[^]*Closes #\u200B\d/,
      );
      await polls(2);
      await repository.merge(pull.number, 'merge');
      await work.reaches('done', 1);
      await soon(() => repository.isOpen(work.number)).toBe(false);
      expect(await repository.isOpen(other.number)).toBe(true);
    },

    async 'a conflict with the base starts an attempt, and failing checks make a draft'() {
      const shells = [
        'echo task > both.txt',
        'git merge main; echo base and task > both.txt; touch broken; git add -A; git commit -qm Resolve',
        'true',
        'rm broken',
      ];
      let turn = 0;
      const work = await issue('Conflict', () => ({ shell: shells[turn++] }));
      const { number, draft } = await work.pull();
      expect(draft).toBe(false);
      push('main', { 'both.txt': 'base\n' });
      // The third turn is the one that a failed check gives.
      await work.reaches('review', 3);
      expect(work.turns()[1].prompt).toContain('conflicts with main in both.txt');
      await soon(async () => (await work.pull()).draft).toBe(true);
      expect((await work.pull()).body).toContain('whole failed');
      await repository.comment(pullAt(number), `@${site.bot} remove that file`);
      await work.reaches('review', 4);
      await soon(async () => (await work.pull()).draft).toBe(false);
    },
  };
}
