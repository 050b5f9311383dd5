import { mapLimited } from '../../../functions/runtime/collections.js';
import { isActive } from '../../../functions/spout/scheduled/activation.js';
import { table } from '../../common/text.js';
import { connect, type Aws } from '../../operate/aws.js';
import { listTopologies, regionOf, type Listing } from '../../operate/find-topology.js';
import { REQUESTS_AT_ONCE } from '../../operate/queues.js';
import { operatorTable } from '../../operate/stores.js';
import { AWS_FLAGS, whereaboutsOf } from '../aws-flags.js';
import type { Command } from '../command.js';
import { json, JSON_FLAG, print, say } from '../output.js';
import { EXIT } from '../program.js';
import { activityWord } from '../status/describe.js';

function activityOf(aws: Aws, { id, manifest }: Listing): Promise<boolean | null> {
  return isActive(operatorTable(aws, manifest.stateTable)).catch((error: Error) => {
    say(`Whether ${id} is active is unknown: ${error.message}`);
    return null;
  });
}

export const command: Command = {
  operands: [],
  flags: { json: JSON_FLAG, ...AWS_FLAGS },
  async run(_operands, given) {
    const where = whereaboutsOf(given);
    const aws = connect(where);
    const found = await mapLimited(
      await listTopologies(aws, where.stack),
      REQUESTS_AT_ONCE,
      async (listing) => {
        const { name, id, region, stack } = listing;
        const active = await activityOf(aws, listing);
        return { name, id, stack: stack.StackName, stackStatus: stack.StackStatus ?? '', region, active };
      },
    );
    const rows = found.map((each) => [
      each.name,
      activityWord(each.active),
      each.stack,
      each.stackStatus,
      each.id,
    ]);
    if (given.has('json')) await print(json(found, 2));
    else if (rows.length > 0)
      await print(table([['Topology', 'Status', 'Stack', 'Stack status', 'Id'], ...rows]));
    else say(`No topology was found in ${await regionOf(aws)}.`);
    return EXIT.ok;
  },
};
