import { createInterface } from 'node:readline';
import { TopologyError } from '../../shared/base/errors.js';
import type { Flag, Given } from './command.js';
import { say } from './output.js';
import { UsageError } from './program.js';

export const YES_FLAG: Flag = { short: 'y', help: 'Do not ask for confirmation' };

/** Says what is about to be destroyed, and throws unless the user agrees. */
export async function confirm(given: Given, consequences: readonly string[]): Promise<void> {
  say(...consequences);
  if (given.has('yes')) return;
  if (!process.stdin.isTTY)
    throw new UsageError('There is no terminal to ask for confirmation, so nothing was changed. Add --yes.');
  process.stderr.write('Go on? [y/N] ');
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (answer.done || !/^y(es)?$/i.test(answer.value.trim())) throw new TopologyError('Nothing was changed.');
}
