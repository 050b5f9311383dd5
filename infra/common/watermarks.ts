// Reads and sets back the watermarks of a bolt's tasks, on AWS or on the mocks.
import { decodeChanges } from '../../functions/log/changes.js';
import { readHead, requireBlob, type LogItem } from '../../functions/log/log-item.js';
import { firedOrigin } from '../../functions/log/mark.js';
import type { TaskNotes } from '../../functions/log/notes.js';
import { beingRescaled, readShape } from '../../functions/log/shapes.js';
import type { WatermarkNotes } from '../../functions/log/watermark-notes.js';
import { originOf } from '../../functions/progress/source-progress.js';
import { mapLimited } from '../../functions/runtime/collections.js';
import type { Blobs, Table } from '../../functions/runtime/ports.js';
import { TopologyError } from '../../shared/base/errors.js';
import { didYouMean } from '../../shared/base/suggest.js';
import { componentOf, downstreamOf } from '../../shared/plan/lookup.js';
import { logPartition } from '../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';
import { upstreamFirst } from '../../shared/plan/upstream-first.js';
import { PrefixMax } from '../../shared/windows/prefix-max.js';
import { duration } from './text.js';

export const REWIND_WAIT_MS = 300_000;
const READS_AT_ONCE = 32;

export interface Stored {
  readonly plan: Plan;
  readonly state: Table;
  readonly blobs: Blobs;
}

/** As of the task's last commit. A time is undefined until the task has one. */
export interface TaskWatermark {
  readonly bolt: string;
  readonly task: number;
  readonly watermarkMs: number | undefined;
  /** The greatest timestamp that it has heard. */
  readonly greatestMs: number | undefined;
  /** Set while something is due by its timestamps, and waits for an origin. */
  readonly held: { readonly sinceMs: number; readonly by: string } | undefined;
  /** The ids of the latest rewinds that it has obeyed. */
  readonly rewinds: readonly string[];
}

/** Of one bolt, or of all that have event time. */
export async function readWatermarks(stored: Stored, boltId?: string): Promise<TaskWatermark[]> {
  const bolts = boltId === undefined ? await eventTimeBolts(stored) : [await eventTimeBolt(stored, boltId)];
  const tasks = bolts.flatMap((bolt) => taskIndexesOf(bolt).map((task) => ({ bolt, task })));
  return mapLimited(tasks, READS_AT_ONCE, async ({ bolt, task }) => {
    const notes = (await readNotes(stored, bolt, task)) ?? {};
    const { held, rewinds = [] } = notes;
    return {
      bolt: bolt.id,
      task,
      ...eventTimesOf(notes),
      held: held && { sinceMs: held.sinceMs, by: nameOfOrigin(stored.plan, held.origin) },
      rewinds,
    };
  });
}

export function eventTimesOf({
  closedMs,
  inputs = [],
}: WatermarkNotes): Pick<TaskWatermark, 'watermarkMs' | 'greatestMs'> {
  const greatestMs = Math.max(...inputs.map(({ arrivals }) => new PrefixMax(arrivals).topMs));
  return {
    watermarkMs: typeof closedMs === 'number' ? closedMs + 1 : undefined,
    greatestMs: greatestMs > -Infinity ? greatestMs : undefined,
  };
}

/** Throws unless the bolt's tasks can obey a rewind. */
export async function rewindable(stored: Stored, boltId: string): Promise<ComponentPlan> {
  const bolt = await eventTimeBolt(stored, boltId);
  // A sealed task would drop the order.
  if ((await readShape(stored.state, boltId))?.move) throw beingRescaled(boltId);
  if (bolt.eventTime) return bolt;
  throw new TopologyError(
    `"${boltId}" was deployed by a release of Stormless that cannot rewind a watermark, and would dead-letter the ` +
      'order. Deploy the topology with this release, which keeps its state, and try again.',
  );
}

/** The indexes of the tasks that have yet to commit the rewind with this id. Undefined if there are none. */
export async function tasksAwaiting(
  stored: Stored,
  boltId: string,
  id: string,
): Promise<number[] | undefined> {
  const tasks = await readWatermarks(stored, boltId);
  const left = tasks.filter(({ rewinds }) => !rewinds.includes(id)).map(({ task }) => task);
  return left.length > 0 ? left : undefined;
}

export function notRewound(boltId: string, tasks: readonly number[], waitMs: number, advice: string): Error {
  const who = `${tasks.length === 1 ? 'Task' : 'Tasks'} ${tasks.join(', ')} of "${boltId}"`;
  return new TopologyError(`${who} did not set the watermark back within ${duration(waitMs)}. ${advice}`);
}

/** The bolts that may have heard a bad timestamp from this one, each after those upstream of it. */
export function watermarksDownstream(plan: Plan, bolt: ComponentPlan): string[] {
  const below = downstreamOf(plan, bolt).filter((each) => each.eventTime && each !== bolt);
  return upstreamFirst(plan).flatMap((each) => (below.includes(each) ? each.id : []));
}

async function eventTimeBolt(stored: Stored, boltId: string): Promise<ComponentPlan> {
  const named = stored.plan.components.find(({ id }) => id === boltId);
  if (named && (await hasEventTime(stored, named))) return named;
  const ids = (await eventTimeBolts(stored)).map(({ id }) => id);
  if (!named && ids.length === 0) componentOf(stored.plan, boltId);
  const problem = named
    ? `"${boltId}" has no event time, and so no watermark`
    : `There is no bolt "${boltId}"`;
  const advice =
    ids.length > 0
      ? `Bolts with event time: ${ids.join(', ')}.${didYouMean(boltId, ids)}`
      : 'Nor has any other bolt: that takes withTimestampField, withTimestampExtractor or eventTime.';
  throw new TopologyError(`${problem}. ${advice}`);
}

async function eventTimeBolts(stored: Stored): Promise<ComponentPlan[]> {
  const components = upstreamFirst(stored.plan);
  const found = await Promise.all(components.map((each) => hasEventTime(stored, each)));
  return components.filter((_, at) => found[at]);
}

/** The plan of an earlier release does not say, but a task that has heard a timestamp does. */
async function hasEventTime(stored: Stored, bolt: ComponentPlan): Promise<boolean> {
  if (!bolt.windowed || stored.plan.components.some(({ eventTime }) => eventTime))
    return bolt.eventTime !== undefined;
  const notes = await mapLimited(taskIndexesOf(bolt), READS_AT_ONCE, (task) => readNotes(stored, bolt, task));
  return notes.some((each) => each?.inputs?.length);
}

/** Every log entry holds the notes whole, so the task's state need not be read. */
export async function notesIn(blobs: Blobs, entry: LogItem): Promise<TaskNotes> {
  return decodeChanges('log-entry', entry.data ?? (await requireBlob(blobs, entry.blob!))).notes;
}

async function readNotes(
  { state, blobs }: Stored,
  bolt: ComponentPlan,
  task: number,
): Promise<WatermarkNotes | undefined> {
  const head = (await readHead(state, logPartition(bolt.id, task)))?.item;
  const notes = head && (await notesIn(blobs, head));
  return bolt.windowed ? notes?.windows : notes?.eventTime;
}

/** The component that an origin belongs to, and which of its tasks or shards it is. */
export function placeOfOrigin(
  { components }: Plan,
  origin: string | undefined,
): { component: ComponentPlan; part: string } | undefined {
  for (const component of components) {
    const task = taskIndexesOf(component).find((index) => logPartition(component.id, index) === origin);
    if (task !== undefined) return { component, part: `task ${task}` };
    if (origin === firedOrigin(component.id)) return { component, part: 'the output' };
    const shards = originOf(component.id, '');
    if (origin?.startsWith(shards)) return { component, part: `shard ${origin.slice(shards.length)}` };
  }
  return undefined;
}

export function nameOfOrigin(plan: Plan, origin: string | undefined): string {
  const place = placeOfOrigin(plan, origin);
  return place ? `${place.part} of "${place.component.id}"` : 'its input';
}
