// Which tasks of one subscriber get a tuple. Each sending task has its own grouper for each subscription.
import { inspect } from 'node:util';
import { avalanche } from '../base/avalanche.js';
import { TopologyError } from '../base/errors.js';
import type { CustomStreamGrouping } from '../model/context.js';
import type { InputPlan } from '../plan/plan.js';
import { thaw, type Frozen } from '../wire/values.js';
import { hashKey } from './hash-key.js';

export interface Grouper {
  /** Task indexes, not ids. `idHash` is a uint32 that a replay of the tuple repeats. */
  choose(values: readonly Frozen[], idHash: number): number | readonly number[];
}

export interface GrouperOptions {
  readonly input: InputPlan;
  readonly streamFields: readonly string[];
  readonly boltId: string;
  readonly tasks: number;
  readonly firstTaskId: number;
  readonly senderTaskId: number;
  /** Each task that a batch reaches costs a commit, and little else. So where any task will do, few should get it. */
  readonly prefersRuns?: boolean;
  /** Returns a uint32. */
  readonly random: () => number;
  /** Already prepared. */
  readonly custom?: CustomStreamGrouping;
}

/** Short enough that a slow bolt's tuples in flight still reach several tasks. */
const RUN_TUPLES = 128;
const FIRST_TASK: Grouper = { choose: () => 0 };

/** For every grouping but direct, where the sender chooses. */
export function createGrouper(options: GrouperOptions): Grouper {
  const { input, tasks, random } = options;
  const takesAnyTask = input.grouping === 'none' || input.grouping === 'localOrShuffle';
  if (options.prefersRuns && takesAnyTask && !input.replayStable) return inRuns(tasks, random());
  switch (input.grouping) {
    case 'shuffle':
    case 'localOrShuffle':
      return input.replayStable ? byId(tasks) : roundRobin(tasks, random());
    case 'none':
      return input.replayStable ? byId(tasks) : { choose: () => random() % tasks };
    case 'fields':
      return byKey(tasks, keyIndexes(options));
    case 'partialKey':
      return byPartialKey(tasks, keyIndexes(options));
    case 'all':
      return everyTask(tasks);
    case 'global':
      return FIRST_TASK;
    case 'custom':
      return byCustom(options);
    case 'direct':
      throw new Error(`The direct input of "${options.boltId}" has no grouper.`);
  }
}

function byId(tasks: number): Grouper {
  return { choose: (_values, idHash) => (idHash >>> 0) % tasks };
}

/** From a fixed start, instances that each send a few tuples would all load the first tasks. */
function roundRobin(tasks: number, start: number): Grouper {
  let last = start % tasks;
  return { choose: () => (last = last + 1 === tasks ? 0 : last + 1) };
}

function inRuns(tasks: number, start: number): Grouper {
  let sent = (start % tasks) * RUN_TUPLES;
  return { choose: () => Math.floor(sent++ / RUN_TUPLES) % tasks };
}

function everyTask(tasks: number): Grouper {
  const indexes = Array.from({ length: tasks }, (_, index) => index);
  return { choose: () => indexes };
}

function keyIndexes({ input, streamFields, boltId }: GrouperOptions): number[] {
  const indexes = input.fields.map((field) => streamFields.indexOf(field));
  if (indexes.includes(-1)) throw new Error(`The plan groups "${boltId}" by a field that its stream lacks.`);
  return indexes;
}

function byKey(tasks: number, indexes: readonly number[]): Grouper {
  if (tasks === 1 || indexes.length === 0) return FIRST_TASK;
  return { choose: (values) => hashKey(values, indexes) % tasks };
}

/** A key has two distinct tasks, and goes to the one that this sender has used less. */
function byPartialKey(tasks: number, keyFields: readonly number[]): Grouper {
  if (tasks === 1) return FIRST_TASK;
  // As in Storm, the key is the first value when no field is named.
  const indexes = keyFields.length > 0 ? keyFields : [0];
  const sent = new Float64Array(tasks);
  return {
    choose(values): number {
      const hash = hashKey(values, indexes);
      const first = hash % tasks;
      const second = (first + 1 + (avalanche(hash) % (tasks - 1))) % tasks;
      const chosen = sent[second]! < sent[first]! ? second : first;
      sent[chosen]!++;
      return chosen;
    },
  };
}

function byCustom(options: GrouperOptions): Grouper {
  const { custom, senderTaskId, firstTaskId, tasks } = options;
  if (!custom) throw new Error(`The custom grouping of "${options.boltId}" was not given.`);
  const isTarget = (id: unknown): id is number =>
    Number.isInteger(id) && (id as number) >= firstTaskId && (id as number) < firstTaskId + tasks;
  return {
    choose(values): number[] {
      const chosen: unknown = custom.chooseTasks(senderTaskId, values.map(thaw));
      if (!Array.isArray(chosen)) throw wrongChoice(options, chosen);
      const indexes = [];
      for (const id of chosen) {
        if (!isTarget(id)) throw wrongChoice(options, chosen);
        indexes.push(id - firstTaskId);
      }
      return indexes;
    },
  };
}

function wrongChoice({ boltId, input, firstTaskId, tasks }: GrouperOptions, chosen: unknown): TopologyError {
  const shown = inspect(chosen, { depth: 0, maxArrayLength: 10, breakLength: Infinity });
  return new TopologyError(
    `The custom grouping of bolt "${boltId}" on stream "${input.stream}" of "${input.source}" chose ${shown}. ` +
      `chooseTasks must return an array of the task ids given to prepare: ${firstTaskId} to ${firstTaskId + tasks - 1}.`,
  );
}
