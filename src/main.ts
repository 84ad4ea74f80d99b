#!/usr/bin/env node
import { runProgram } from './modules/cli/program.js';

await runProgram(process.argv);
