import { describe } from 'vitest';
import { startConsole } from './console-server.js';
import { summaryTests } from './summaries.js';

describe('summaries on SQLite', () => summaryTests(() => startConsole()));
