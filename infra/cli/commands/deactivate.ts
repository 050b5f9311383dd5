import { deactivate } from '../../operate/activation.js';
import { titleOf } from '../../operate/find-topology.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command } from '../command.js';
import { say } from '../output.js';
import { EXIT } from '../program.js';

export const command: Command = {
  operands: ['NAME'],
  flags: AWS_FLAGS,
  async run([name], given) {
    const topology = await deployedOf(name, given);
    const warnings = await deactivate(topology);
    say(`Deactivated ${titleOf(topology)}. Tuples that are on their way will finish.`, ...warnings);
    return EXIT.ok;
  },
};
