import { expect, it, onTestFinished } from 'vitest';
import { openFixture } from '../../adapter/support.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { AGENT_CLIS } from '../../support/agent-clis.js';

it('Claude Code asks with the effort that is set, and turns to its fallback model', async () => {
  const [model, fixture] = await Promise.all([startScriptedModel(), openFixture('claude-code')]);
  onTestFinished(() => model.stop());
  model.script({ status: 404 });
  const environment = {
    ...AGENT_CLIS['claude-code'](model.url, fixture.home),
    CONTROL_PLANE_CLAUDE_MODEL: 'claude-opus-4-6',
    CONTROL_PLANE_CLAUDE_FALLBACK_MODEL: 'claude-sonnet-4-6',
    CONTROL_PLANE_CLAUDE_EFFORT: 'low',
  };
  await fixture.play({ prompt: 'Say hello', environment });
  const asked = model.requests.filter(({ body }) => body.tools?.length).map(({ body }) => body);
  expect(asked[0]).toMatchObject({ model: 'claude-opus-4-6', output_config: { effort: 'low' } });
  expect(asked.at(-1).model).toBe('claude-sonnet-4-6');
});
