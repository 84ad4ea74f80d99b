import { crashTest } from '../../crash/crash-test.js';

crashTest('merge queue');
