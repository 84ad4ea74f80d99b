import { expect, onTestFinished, test } from 'vitest';
import { checkAdapter } from '../../src/modules/adapter/conformance/index.js';
import { startScriptedModel } from '../support/scripted-model.js';
import { AGENT_CLIS } from '../support/agent-clis.js';

// `acp` takes the same checks among the unit tests, with an agent that starts faster.
test.each(['claude-code', 'codex', 'opencode'] as const)(
  '%s conforms, with its real CLI',
  async (adapter) => {
    const model = await startScriptedModel();
    onTestFinished(() => model.stop());
    const { notApplicable } = await checkAdapter({
      adapter,
      arrange({ shell, answer, home }) {
        model.script({ shell }, { say: answer });
        return AGENT_CLIS[adapter](model.url, home);
      },
    });
    expect(notApplicable).toEqual([]);
  },
);
