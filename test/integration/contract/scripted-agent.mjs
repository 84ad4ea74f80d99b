// An agent that does what the task's fields say, and gives the trace the worst text that it could get.
const scripted = {
  name: 'scripted',
  mcp: true,
  async run(turn) {
    const { task, run, prompt, exec, trace } = turn;
    const { shell = 'echo "$ATTEMPT" >> work.txt', blocked, tools, usage } = task.customFields;
    if (usage) trace.usage(usage);
    trace.toolCall('1', `odd tool ${'n'.repeat(300)}`, { command: `a\0b \ud800 ${'x'.repeat(3000)}` });
    trace.toolResult('1', 'я'.repeat(700_000), 'failed');
    trace.toolCall('2', 'shell', { command: shell });
    const env = { ATTEMPT: String(run.attempt) };
    const { exitCode, stdout } = await exec({ command: 'sh', args: ['-c', shell], input: prompt, env });
    trace.toolResult('2', stdout, 'completed');
    if (exitCode !== 0) throw new Error(`It went wrong in ${stdout} ${'!'.repeat(5000)}`);
    if (tools) return { summary: await callTools(turn, tools) };
    return run.attempt === 1 && blocked ? { blocked } : { summary: `Done. ${stdout}` };
  },
};

/** Calls each tool that the runner offers, and answers the names of those that failed. */
async function callTools({ mcp, converse }, inputs) {
  let answer;
  const server = await converse({
    command: mcp.command,
    args: mcp.args,
    onEvent: (event) => answer(event.result),
  });
  const ask = (method, params) =>
    new Promise((resolve) => {
      answer = resolve;
      void server.send({ jsonrpc: '2.0', id: crypto.randomUUID(), method, params });
    });
  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'scripted', version: '1' },
  });
  const failed = [];
  for (const { name } of (await ask('tools/list', {})).tools.filter((tool) => tool.name !== 'cp_blocked')) {
    const result = await ask('tools/call', { name, arguments: inputs[name] ?? {} });
    if (!result || result.isError) failed.push(name);
  }
  await server.end();
  return `Failed: ${failed.sort().join(' ')}`;
}

export default { apiVersion: 1, adapters: [scripted] };
