import { expect, onTestFinished, test } from 'vitest';
import { checkAdapter } from '../../src/modules/adapter/conformance/index.js';
import { startScriptedModel } from '../support/scripted-model.js';
import { AGENT_CLIS, type AgentName } from './agent-clis.js';

test.each(Object.keys(AGENT_CLIS) as AgentName[])('%s conforms, with its real CLI', async (adapter) => {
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
});
