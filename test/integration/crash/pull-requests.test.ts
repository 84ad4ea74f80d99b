import { crashTest } from '../../crash/crash-test.js';

crashTest('pull requests');
