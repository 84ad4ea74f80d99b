// An agent that asks the test what to do on each turn.
const scripted = {
  name: 'scripted',
  async run({ task, run, prompt, exec, trace }) {
    const body = JSON.stringify({ title: task.title, attempt: run.attempt, prompt });
    const answer = await fetch(process.env.TEST_DIRECTOR, { method: 'POST', body });
    const {
      shell = `echo ${run.attempt} >> ${task.publicId}.txt`,
      summary = 'Done.',
      blocked,
    } = await answer.json();
    trace.usage({ costUsd: 0.25 });
    const { exitCode, stderr } = await exec({ command: 'sh', args: ['-c', shell] });
    if (exitCode !== 0) throw new Error(stderr);
    return blocked ? { blocked } : { summary };
  },
};

export default { apiVersion: 1, adapters: [scripted] };
