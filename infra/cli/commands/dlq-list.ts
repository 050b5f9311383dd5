import { count, counted, instant, printable } from '../../common/text.js';
import { countLetters, visitLetters, type Letter } from '../../operate/dead-letters.js';
import { obstacleTo } from '../../operate/redrive.js';
import { tagged } from '../../operate/tagged.js';
import type { Target } from '../../operate/target.js';
import type { Command } from '../command.js';
import { wholeNumberOf } from '../flag-values.js';
import { interruptible } from '../interruption.js';
import { LETTER_FLAGS, selectionOf } from '../letter-flags.js';
import { json, JSON_FLAG, print, say } from '../output.js';
import { EXIT } from '../program.js';
import { TARGET_FLAGS, withTarget } from '../target.js';

const DEFAULT_LIMIT = 100;
const MAX_SHOWN_LENGTH = 500;

type Shown = Omit<Letter, 'values' | 'redrive' | 'redrives' | 'sentAtMs' | 'emission'> & {
  values: unknown;
  obstacle?: string;
};

function shownOf(topology: Target, letter: Letter): Shown {
  const { id, component, taskIndex, stream, failedAtMs, reason, values } = letter;
  const obstacle = obstacleTo(topology.plan, letter, topology.now());
  return { id, component, taskIndex, stream, failedAtMs, reason, values: tagged(values), obstacle };
}

function describe({ id, component, taskIndex, stream, failedAtMs, reason, values, obstacle }: Shown): string {
  const text = json(values);
  return [
    `${instant(failedAtMs)} ${component && `${component}[${taskIndex}] `}${stream && `stream ${stream} `}id ${id}`,
    `  Reason: ${reason}`,
    `  Values: ${text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}... (--json has all)` : text}`,
    ...(obstacle ? [`  No redrive: ${obstacle}`] : []),
  ]
    .map(printable)
    .join('\n');
}

export const command: Command = {
  operands: ['[NAME]'],
  flags: {
    ...LETTER_FLAGS,
    limit: { value: 'COUNT', help: `The most letters to print. By default ${DEFAULT_LIMIT}` },
    json: JSON_FLAG,
    ...TARGET_FLAGS,
  },
  async run([name], given) {
    const limit = wholeNumberOf(given, 'limit', 1) ?? DEFAULT_LIMIT;
    return withTarget(name, given, 'read', async (topology) => {
      const total = await countLetters(topology);
      const shown: Shown[] = [];
      // Printed afterwards: a pager that waits or quits must not keep the letters hidden.
      const code = await interruptible(async (signal) => {
        await visitLetters(topology, { selects: selectionOf(given), limit, signal }, (letters) => {
          shown.push(...letters.map((letter) => shownOf(topology, letter)));
          return [];
        });
        return EXIT.ok;
      });
      if (code !== EXIT.ok) return code;
      shown.sort((a, b) => a.failedAtMs - b.failedAtMs);
      if (given.has('json')) await print(json(shown, 2));
      else for (const letter of shown) await print(describe(letter));
      if (total > shown.length) {
        const why =
          shown.length === limit
            ? 'Raise --limit for more.'
            : 'The rest do not match, or are hidden for now.';
        say(`Listed ${count(shown.length)} of about ${counted(total, 'dead letter')}. ${why}`);
      } else if (shown.length === 0 && !given.has('json')) say('There are no dead letters.');
      return EXIT.ok;
    });
  },
};
