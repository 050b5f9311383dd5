import { isDeepStrictEqual } from 'node:util';
import { TopologyError } from '../../../shared/base/errors.js';
import { counted } from '../../common/text.js';
import { valuesSpeltBy } from '../../common/typed-value.js';
import { describeUnfinished } from '../../operate/state/edit.js';
import { readJournal } from '../../operate/state/journal.js';
import { readState, statefulComponent, type StateEntry } from '../../operate/state/read.js';
import type { Command, Flag, Given } from '../command.js';
import { wholeNumberOf } from '../flag-values.js';
import { json, JSON_LINES_FLAG, print, say } from '../output.js';
import { EXIT } from '../program.js';
import { TARGET_FLAGS, withTarget } from '../target.js';

export const TASK_FLAG: Flag = { value: 'INDEX', help: 'Only this task, counted from 0' };

function visitEntries(
  [name, id = '']: readonly string[],
  given: Given,
  visit: (entry: StateEntry) => unknown,
  wants?: (key: unknown) => boolean,
): Promise<void> {
  const task = wholeNumberOf(given, 'task', 0);
  return withTarget(name, given, 'read', async (target) => {
    const component = statefulComponent(target.plan, id);
    const unfinished = await readJournal(target.state, id);
    if (unfinished)
      say(`${describeUnfinished(id, unfinished)} If it has stopped, run it again to finish it.`);
    for await (const entry of readState(target, component, { task, wants })) await visit(entry);
  });
}

export const get: Command = {
  operands: ['NAME', 'COMPONENT', 'KEY'],
  flags: {
    task: TASK_FLAG,
    json: { help: 'Print the task and the key too, one object a line' },
    ...TARGET_FLAGS,
  },
  async run(operands, given) {
    const [, component, text = ''] = operands;
    const keys = valuesSpeltBy(text);
    const found: StateEntry[] = [];
    const wants = (key: unknown): boolean => keys.some((each) => isDeepStrictEqual(each, key));
    await visitEntries(operands, given, (entry) => found.push(entry), wants);
    if (found.length === 0) throw new TopologyError(`The state of "${component}" has no key ${text}.`);
    const bare = found.length === 1 && !given.has('json');
    for (const entry of found) await print(bare ? json(entry.value, 2) : json(entry));
    return EXIT.ok;
  },
};

export const exportAll: Command = {
  operands: ['NAME', 'COMPONENT'],
  flags: { task: TASK_FLAG, json: { help: `${JSON_LINES_FLAG.help}, as it does anyway` }, ...TARGET_FLAGS },
  async run(operands, given) {
    let keys = 0;
    await visitEntries(operands, given, (entry) => {
      keys++;
      return print(json(entry));
    });
    say(`Exported ${counted(keys, 'key')}.`);
    return EXIT.ok;
  },
};
