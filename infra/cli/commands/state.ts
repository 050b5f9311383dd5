import { isDeepStrictEqual } from 'node:util';
import { TopologyError } from '../../../shared/base/errors.js';
import { counted } from '../../common/text.js';
import { readState, type StateEntry } from '../../operate/state.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command, Commands, Flag, Given } from '../command.js';
import { wholeNumberOf } from '../flag-values.js';
import { json, JSON_LINES_FLAG, print, say } from '../output.js';
import { EXIT } from '../program.js';

const TASK_FLAG: Flag = { value: 'INDEX', help: 'Only this task, counted from 0' };

async function* entriesOf(
  [name, component = '']: readonly string[],
  given: Given,
  wants?: (key: unknown) => boolean,
): AsyncGenerator<StateEntry> {
  const task = wholeNumberOf(given, 'task', 0);
  yield* readState(await deployedOf(name, given), component, { task, wants });
}

/** What was typed is a string key, and also the key that it spells in JSON. */
function keysSpeltBy(text: string): unknown[] {
  try {
    return [text, JSON.parse(text)];
  } catch {
    return [text];
  }
}

const get: Command = {
  operands: ['NAME', 'COMPONENT', 'KEY'],
  flags: {
    task: TASK_FLAG,
    json: { help: 'Print the task and the key too, one object a line' },
    ...AWS_FLAGS,
  },
  async run(operands, given) {
    const [, component, text = ''] = operands;
    const keys = keysSpeltBy(text);
    const found: StateEntry[] = [];
    const wants = (key: unknown): boolean => keys.some((each) => isDeepStrictEqual(each, key));
    for await (const entry of entriesOf(operands, given, wants)) found.push(entry);
    if (found.length === 0) throw new TopologyError(`The state of "${component}" has no key ${text}.`);
    const bare = found.length === 1 && !given.has('json');
    for (const entry of found) await print(bare ? json(entry.value, 2) : json(entry));
    return EXIT.ok;
  },
};

const exportAll: Command = {
  operands: ['NAME', 'COMPONENT'],
  flags: { task: TASK_FLAG, json: { help: `${JSON_LINES_FLAG.help}, as it does anyway` }, ...AWS_FLAGS },
  async run(operands, given) {
    let keys = 0;
    for await (const entry of entriesOf(operands, given)) {
      await print(json(entry));
      keys++;
    }
    say(`Exported ${counted(keys, 'key')}.`);
    return EXIT.ok;
  },
};

export const commands: Commands = {
  get: {
    summary: 'Print the value of one key, given as text or as JSON',
    load: () => Promise.resolve({ command: get }),
  },
  export: {
    summary: 'Print every key and value as JSON Lines. What JSON lacks is tagged, as in {"$bigint":"1"}',
    load: () => Promise.resolve({ command: exportAll }),
  },
};
