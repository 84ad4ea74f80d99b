import { describeProtocol } from './suite/protocol.js';

describeProtocol(async () => ({}));
