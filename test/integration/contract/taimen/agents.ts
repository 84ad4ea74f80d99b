import { isDeepStrictEqual } from 'node:util';
import { type Handlers, type Records, refuseIf } from './records.js';

/** The registry, which here holds one agent. */
export const agentRoutes = (db: Records): Handlers => ({
  'GET /agents': ({ query }) => db.page(db.agent ? [db.agent] : [], query),
  'GET /agents/{agent}': ({ path }) => path.agent,
  'POST /agents': ({ body: { key, spec } }) => {
    const { state = 'running', ...revised } = spec;
    refuseIf(db.agent?.status === 'retired', 409, 'agent_retired');
    if (!isDeepStrictEqual(revised, db.agent?.revision.spec)) db.describeAgent(revised, { key });
    return Object.assign(db.agent!, { state });
  },
  'POST /agents/{agent}:retire': ({ path }) =>
    Object.assign(path.agent, { status: 'retired', state: 'stopped' }),
});
