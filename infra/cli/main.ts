#!/usr/bin/env node
import { dispatch } from './dispatch.js';
import { runProgram } from './program.js';

await runProgram(() => dispatch(process.argv.slice(2)));
