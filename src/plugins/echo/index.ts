import { API_VERSION, defineAdapter, definePlugin } from 'control-plane-agent/plugin';

const echo = defineAdapter({
  name: 'echo',
  description: 'Changes nothing and reports the title. It marks tasks done, so use it only to try a set-up.',

  run({ task, run, trace }) {
    trace.action('echo.observe');
    return {
      summary: task.title,
      report: { name: `echo of ${task.publicId}`, content: { echo: task.title, attempt: run.attempt } },
    };
  },
});

export default definePlugin({ apiVersion: API_VERSION, adapters: [echo] });
