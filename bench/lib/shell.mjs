import { execFile } from 'node:child_process';

/** No setting of this machine reaches a measured process. */
export const ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Bench',
  GIT_AUTHOR_EMAIL: 'bench@example.invalid',
  GIT_COMMITTER_NAME: 'Bench',
  GIT_COMMITTER_EMAIL: 'bench@example.invalid',
};

export function run(program, args, { cwd, env, input } = {}) {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...ENVIRONMENT, ...env }, maxBuffer: 1 << 30 };
    const child = execFile(program, args, options, (error, stdout) =>
      error ? reject(error) : resolve(stdout.trimEnd()),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

export const git = (cwd, ...args) => run('git', args, { cwd });

export const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

export const removeTree = (path) => run('rm', ['-rf', path]);

export const progress = (text) => process.stderr.write(`${text}\n`);
