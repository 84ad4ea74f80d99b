import { isDeepStrictEqual } from 'node:util';
import { assertNoSecretName } from './guards.js';
import { type Handlers, type Records, refuseIf } from './records.js';

/** The registry, which here holds one agent. */
export const agentRoutes = (db: Records): Handlers => ({
  'GET /agents': ({ query }) => db.page(db.agent ? [db.agent] : [], query),
  'GET /agents/{agent}': ({ path }) => path.agent,
  'POST /agents': ({ body: { key, spec } }) => {
    const { state = 'running', ...revised } = spec;
    refuseIf(db.agent?.status === 'retired', 409, 'agent_retired');
    assertNoSecretName([spec.executor?.params, spec.workingCopy]);
    const mayInvoke = spec.identity.permissions.includes('skills.invoke');
    refuseIf(spec.skills?.invoke?.length && !mayInvoke, 422, 'skills_invoke_not_permitted');
    // The number of replicas is the agent's, and makes no revision.
    const { replicas = 1, ...placement } = typeof spec.placement === 'object' ? spec.placement : {};
    if (typeof spec.placement === 'object') revised.placement = placement;
    if (!isDeepStrictEqual(revised, db.agent?.revision.spec)) db.describeAgent(revised, { key });
    return Object.assign(db.agent!, { state, replicas });
  },
  'POST /agents/{agent}:retire': ({ path }) =>
    Object.assign(path.agent, { status: 'retired', state: 'stopped' }),
});
