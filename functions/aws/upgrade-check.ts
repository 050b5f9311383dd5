// Whether a deployment would leave state, or a spout's retries, where no task will look for them.
import { logPartition } from '../../shared/plan/names.js';
import type { Plan } from '../../shared/plan/plan.js';
import { shapeConflict, stateShapeOf, type StateShape } from '../../shared/plan/state-shape.js';
import { NewerFormatError } from '../../shared/wire/bytes.js';
import { readHead } from '../log/log-item.js';
import { readShape, shapeKey } from '../log/shape-guard.js';
import { mapLimited } from '../runtime/collections.js';
import type { Table } from '../runtime/ports.js';

const LAYOUT_VERSION = 1;
const READS_AT_ONCE = 32;

/** A component with a log: a stateful one, or a scheduled spout, whose retries lie there. */
interface Keeper extends StateShape {
  readonly id: string;
  readonly stateful: boolean;
}

/** Stored format: the stack remembers it from one deployment to the next. */
export interface Layout {
  readonly version: number;
  readonly keepers: readonly Keeper[];
  readonly abandoned: readonly string[];
}

export function layoutOf({ components }: Plan, abandoned: readonly string[] = []): Layout {
  const keepers = components
    .filter(({ stateful, trigger }) => stateful || trigger?.type === 'schedule')
    .map((each) => ({ id: each.id, stateful: each.stateful, ...stateShapeOf(each) }));
  return { version: LAYOUT_VERSION, keepers, abandoned };
}

function howToAbandon(id: string): string {
  return `give the Topology construct abandonState: [${JSON.stringify(id)}]`;
}

async function strandedBy(state: Table, was: Keeper, is: Keeper | undefined): Promise<string | undefined> {
  const { id } = was;
  if (was.stateful) {
    if (is?.stateful) return undefined;
    return (
      `"${id}" keeps state, and the new topology has no stateful component with that id. ` +
      `Bring it back, or to go on without that state, ${howToAbandon(id)}.`
    );
  }
  const removed = Array.from({ length: was.tasks }, (_, index) => index).slice(is?.tasks ?? 0);
  const heads = await mapLimited(removed, READS_AT_ONCE, (index) => readHead(state, logPartition(id, index)));
  const busy = heads.filter((head) => head && head.item.open > 0).length;
  if (busy === 0) return undefined;
  return (
    `The new topology removes ${busy} task(s) of spout "${id}" that are reading or have tuples to retry. Run ` +
    `"stormless deactivate" and deploy when they are done, or to lose them, ${howToAbandon(id)}.`
  );
}

/** The table also knows the shape of state that an earlier deployment abandoned. */
async function misroutedBy(state: Table, is: Keeper, was: Keeper | undefined): Promise<string | undefined> {
  if (was?.stateful) return shapeConflict(is.id, was, is);
  const [item] = await state.get([shapeKey(is.id)]);
  return item && shapeConflict(is.id, readShape(item), is);
}

/** Each reason not to go from `before` to `now`. It only reads. */
export async function objectionsTo(state: Table, before: Layout, now: Layout): Promise<string[]> {
  if (before.version !== LAYOUT_VERSION) {
    throw new NewerFormatError('A later release of Stormless deployed this stack. Deploy with that release.');
  }
  const among = ({ keepers }: Layout, { id }: Keeper): Keeper | undefined =>
    keepers.find((each) => each.id === id);
  const objections = await Promise.all([
    ...before.keepers
      .filter(({ id }) => !now.abandoned.includes(id))
      .map((was) => strandedBy(state, was, among(now, was))),
    ...now.keepers.filter(({ stateful }) => stateful).map((is) => misroutedBy(state, is, among(before, is))),
  ]);
  return objections.filter((objection) => objection !== undefined);
}
