import { loadTopology } from '../../bundle/load-topology.js';
import type { Command } from '../command.js';
import { CONF_FLAG, confOf } from '../conf-flag.js';
import { EXIT } from '../program.js';
import { FEED_FLAGS, Feeding } from '../run/feeding.js';
import { supervise } from '../run/supervise.js';

export const command: Command = {
  operands: ['TOPOLOGY'],
  flags: {
    conf: CONF_FLAG,
    drain: { help: 'Skip the waits, and end when the spouts are dry and nothing is pending' },
    ...FEED_FLAGS,
  },
  async run([entry = ''], given) {
    const conf = confOf(given);
    const feeding = new Feeding(given);
    const { topology } = await loadTopology(entry, conf);
    const { summary, interrupted } = await supervise(topology, conf, given.has('drain'), entry, feeding);
    process.stderr.write(summary);
    return interrupted ? EXIT.interrupted : EXIT.ok;
  },
};
