import { TopologyError } from '../../../shared/base/errors.js';
import { traceInLogs } from '../../ui/deployed/log-trace.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command } from '../command.js';
import { describeTrace } from '../describe-trace.js';
import { sinceOf } from '../flag-values.js';
import { print } from '../output.js';
import { EXIT } from '../program.js';

export const command: Command = {
  operands: ['[NAME]', 'MESSAGE_ID'],
  flags: {
    since: {
      value: 'TIME',
      help: 'A duration such as 2h, or a time such as 2025-01-31T09:00Z. By default 1h',
    },
    ...AWS_FLAGS,
  },
  async run(operands, given) {
    const spanMs = sinceOf(given);
    const trace = await traceInLogs(await deployedOf(operands.at(-2), given), operands.at(-1)!, spanMs);
    if (trace.trees.length === 0)
      throw new TopologyError(`${trace.note} To look further back, give --since.`);
    await print(describeTrace(trace));
    return EXIT.ok;
  },
};
