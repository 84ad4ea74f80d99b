import { expect, it } from 'vitest';
import { unreadVariables } from '../../src/modules/config/unread-variables.js';

it.for([
  ['CONTROL_PLANE_DATABSE_URL', 'CONTROL_PLANE_DATABASE_URL'],
  ['CONTROL_PLANE_DB_URL', 'CONTROL_PLANE_DATABASE_URL'],
  ['CONTROL_PLANE_DATABASE', 'CONTROL_PLANE_DATABASE_URL'],
  ['CONTROL_PLANE_CONCURRENCY', 'CONTROL_PLANE_AGENT_CONCURRENCY'],
  ['CONTROL_PLANE_AGENT_DATA_DIR', 'CONTROL_PLANE_DATA_DIR'],
  ['CONTROL_PLANE_AGNET_SANDBOX', 'CONTROL_PLANE_AGENT_SANDBOX'],
  ['CONTROL_PLANE_AGENT_NEIGHBORS', 'CONTROL_PLANE_AGENT_NEIGHBOURS'],
  ['CONTROLPLANE_SERVER', 'CONTROL_PLANE_SERVER'],
  ['control_plane_server', 'CONTROL_PLANE_SERVER'],
])('finds %s, and suggests %s', ([name, nearest]) => {
  expect(unreadVariables({ [name]: 'x' }, [])).toMatchObject([{ name, nearest }]);
});

it('passes over settings, the names that it is given, and what Kubernetes sets for a Service', () => {
  const environment = {
    CONTROL_PLANE_SERVER: 'x',
    CONTROL_PLANE_GREETER_NAME: 'x',
    CONTROL_PLANE_PORT: 'tcp://10.0.0.1:80',
    CONTROL_PLANE_SERVICE_HOST: '10.0.0.1',
    CONTROL_PLANE_PORT_80_TCP_ADDR: '10.0.0.1',
    PATH: '/bin',
  };
  expect(unreadVariables(environment, ['CONTROL_PLANE_GREETER_NAME'])).toEqual([]);
});
