import { readStatus } from '../../operate/status.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command } from '../command.js';
import { sinceOf } from '../flag-values.js';
import { json, JSON_FLAG, print } from '../output.js';
import { EXIT } from '../program.js';
import { describeStatus } from '../status/describe.js';

export const command: Command = {
  operands: ['[NAME]'],
  flags: {
    since: { value: 'TIME', help: 'How far back metrics and errors go. By default 10m' },
    json: JSON_FLAG,
    ...AWS_FLAGS,
  },
  async run([name], given) {
    const windowMs = sinceOf(given);
    const status = await readStatus(await deployedOf(name, given), windowMs);
    await print(given.has('json') ? json(status, 2) : describeStatus(status));
    return EXIT.ok;
  },
};
