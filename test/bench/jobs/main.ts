// Usage: main.ts JOB 'JSON_ARGUMENTS'. Prints the job's result as JSON.
import * as jobs from './index.js';

const [name = '', args = '[]'] = process.argv.slice(2);
const result: unknown = await jobs[name](...JSON.parse(args));
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit());
