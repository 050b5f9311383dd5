import { activate } from '../../operate/activation.js';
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
    await activate(topology);
    say(`Activated ${titleOf(topology)}.`);
    return EXIT.ok;
  },
};
