import { DeployedSource } from '../../ui/deployed/deployed-source.js';
import { askOf } from '../../ui/questions.js';
import { serveLiveView } from '../../ui/server.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command } from '../command.js';
import { PORT_FLAG, portOf } from '../port-flag.js';
import { EXIT } from '../program.js';
import { stopsFromSignals } from '../run/stop-requests.js';

export const command: Command = {
  operands: ['[NAME]'],
  flags: { port: PORT_FLAG, ...AWS_FLAGS },
  async run([name], given) {
    const port = portOf(given);
    const source = new DeployedSource(await deployedOf(name, given));
    const view = await serveLiveView(askOf(source), port);
    const stops = stopsFromSignals();
    process.stderr.write(`Live view: ${view.url}\nPress Ctrl-C to stop.\n`);
    await stops.first;
    await view.close();
    // A read may be holding dead letters, which it lets go of at its end.
    await Promise.race([source.settled(), stops.second]);
    return EXIT.ok;
  },
};
