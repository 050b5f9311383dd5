// Every configuration key that has a meaning. This table checks values, gives defaults and writes the reference page.
import type { Config } from '../model/context.js';
import { DEFAULT_SCHEDULE } from './traits.js';
import {
  alwaysOn,
  countsById,
  flag,
  folders,
  locationsByName,
  numberFrom,
  schedule,
  topologyName,
  wholeNumber,
} from './value-types.js';
import type { ValueType } from './value-types.js';

/** So many functions fit one template, each with the largest environment that Lambda allows. */
const MAX_EXECUTORS = 100;
/** Each task costs a queue and a poller for each of its inputs. */
export const MAX_TASKS = 1000;
export const MAX_MESSAGE_TIMEOUT_SECS = 840;
const DAY_SECS = 86_400;
const MIB = 1024 * 1024;

/** Who may set a key: only the deployer, the whole topology, or also one component of the given kind. */
export type Scope = 'deployer' | 'topology' | 'component' | 'spout' | 'bolt';

export interface KeySchema<T = unknown> {
  readonly type: ValueType<T>;
  readonly scope: Scope;
  readonly default?: T;
  /** For the reference page, when the default is not one value. */
  readonly defaultText?: string;
  readonly meaning: string;
}

export const TASK_COUNT = wholeNumber(1, MAX_TASKS, `A topology may have ${MAX_TASKS} tasks in all.`);

export const SCHEMA = {
  'topology.name': {
    type: topologyName,
    scope: 'topology',
    default: 'topology',
    meaning: 'What `context.getStormId()` returns.',
  },
  'topology.message.timeout.secs': {
    type: wholeNumber(
      1,
      MAX_MESSAGE_TIMEOUT_SECS,
      'A spout waits for its tuples inside one Lambda invocation, which ends after 900 s.',
    ),
    scope: 'topology',
    default: 30,
    meaning: 'How long a spout tuple and all its descendants may take before the tuple fails.',
  },
  'topology.enable.message.timeouts': {
    type: alwaysOn,
    scope: 'topology',
    default: true,
    meaning: 'Timeouts cannot be switched off, because a spout waits for its tuples inside one invocation.',
  },
  'topology.acker.executors': {
    type: wholeNumber(0),
    scope: 'topology',
    default: 1,
    meaning:
      '0 switches acking off: tuples are acked as they are emitted, and never replayed. Any other number switches it on.',
  },
  'topology.workers': {
    type: wholeNumber(1),
    scope: 'topology',
    default: 1,
    meaning: 'Threads under `stormless run`. On AWS, Lambda adds and removes workers by itself.',
  },
  'topology.tasks': {
    type: TASK_COUNT,
    scope: 'component',
    defaultText: 'the parallelism hint, or 1',
    meaning: 'The number of tasks. Set by `setNumTasks`.',
  },
  'topology.max.task.parallelism': {
    type: wholeNumber(1),
    scope: 'component',
    meaning: "Caps a component's tasks. Set by `setMaxTaskParallelism`.",
  },
  'topology.max.spout.pending': {
    type: wholeNumber(0),
    scope: 'component',
    default: 0,
    meaning:
      'The most tracked tuples that a task may have in flight; 0 leaves it to backpressure. Set by `setMaxSpoutPending`.',
  },
  'topology.tick.tuple.freq.secs': {
    type: wholeNumber(1),
    scope: 'bolt',
    meaning: 'Sends each task a tick this often. Set for the whole topology, it skips windowed bolts.',
  },
  'topology.debug': {
    type: flag,
    scope: 'component',
    default: false,
    meaning: 'Logs the tuples that pass. Set by `setDebug`.',
  },
  'topology.classpath': {
    type: folders,
    scope: 'topology',
    meaning: 'Module folders that are searched after the usual ones.',
  },
  'topology.classpath.beginning': {
    type: folders,
    scope: 'topology',
    meaning: 'Module folders that are searched before the usual ones. Refused unless the next key is true.',
  },
  'storm.topology.classpath.beginning.enabled': {
    type: flag,
    scope: 'deployer',
    default: false,
    meaning: 'Allows `topology.classpath.beginning`, which can replace any package.',
  },
  'stormless.tasks': {
    type: countsById,
    scope: 'deployer',
    meaning:
      "Task counts that beat the module's. Set by `components` on the construct or a local run, and by `--tasks`.",
  },
  'stormless.resources': {
    type: locationsByName,
    scope: 'deployer',
    meaning:
      'Where declared resources are in a local run. Set by the option `resources`, and by `--resource`.',
  },
  'stormless.memory.mb': {
    type: wholeNumber(128, 10_240),
    scope: 'component',
    defaultText: '1024 for a bolt, 512 for a spout',
    meaning: "The function's memory, which also sets its share of a processor. Set by `setMemoryLoad`.",
  },
  'stormless.timeout.secs': {
    type: wholeNumber(1, MAX_MESSAGE_TIMEOUT_SECS / 3),
    scope: 'bolt',
    defaultText: 'a third of the message timeout',
    meaning:
      'How long one invocation of a bolt may take; never more than the default. Set by `setTimeoutSecs`.',
  },
  'stormless.concurrency': {
    type: wholeNumber(1),
    scope: 'bolt',
    default: 1,
    meaning:
      'How many async `execute` calls a task may have open. A stateful bolt always has 1. Set by `setConcurrency`.',
  },
  'stormless.max.per.second': {
    type: numberFrom(0.001),
    scope: 'bolt',
    meaning: "The most tuples that all of a bolt's tasks together begin in a second. Set by `setRateLimit`.",
  },
  'stormless.fuse': {
    type: flag,
    scope: 'bolt',
    default: false,
    meaning:
      'Runs the bolt inside the function that feeds it, with no queue between. Set by `fuse`. Set for the topology, it fuses every bolt that can be.',
  },
  'stormless.inline': {
    type: flag,
    scope: 'bolt',
    defaultText: 'true for streams, false for a `TopologyBuilder`',
    meaning:
      "Lets a spout's function run the bolt's small, quick steps, and keeps its queues for the rest. Set by `inline`. Set for the topology, it applies to every bolt that can be inline.",
  },
  'stormless.spout.schedule': {
    type: schedule,
    scope: 'spout',
    default: DEFAULT_SCHEDULE,
    meaning: 'When EventBridge Scheduler wakes a spout that has no event source. Set by `schedule`.',
  },
  'stormless.spout.max.backlog.secs': {
    type: wholeNumber(1, 365 * DAY_SECS),
    scope: 'spout',
    defaultText: '3600, or 300 for a task that has never been dry',
    meaning:
      'How long a scheduled spout may read without running dry before timers stop waiting for it to, and event time too if this key is set. ' +
      'An outage, a deactivation or a stall starts the time again. A `FileSpout` is always waited for.',
  },
  'stormless.retry.max.age.secs': {
    type: wholeNumber(1, 14 * DAY_SECS),
    scope: 'topology',
    default: 900,
    meaning: 'How long a failing tuple is retried before it is dead-lettered.',
  },
  'stormless.dedup.horizon.secs': {
    type: wholeNumber(1, 365 * DAY_SECS),
    scope: 'bolt',
    default: 3600,
    meaning:
      'How long after a tuple its producer may repeat it; more than the retry age. Set by `exactlyOnce({ horizonSecs })`.',
  },
  'stormless.max.hops': {
    type: wholeNumber(1, 1_000_000),
    scope: 'topology',
    default: 1000,
    meaning: 'How many bolts a tuple and its ancestors may pass through. It stops a cycle that never ends.',
  },
  'stormless.message.max.bytes': {
    type: wholeNumber(1024, MIB, 'SQS carries no more.'),
    scope: 'topology',
    default: 262_144,
    meaning: 'The longest SQS message. A longer tuple travels through S3.',
  },
  'stormless.state.max.bytes': {
    type: wholeNumber(1),
    scope: 'component',
    default: 64 * MIB,
    meaning: 'The most state that one task may hold.',
  },
  'stormless.max.executors': {
    type: wholeNumber(1, MAX_EXECUTORS),
    scope: 'bolt',
    default: MAX_EXECUTORS,
    meaning: "The most [functions](deploying.md#executors) that a stateful bolt's tasks are dealt over.",
  },
} as const satisfies Record<string, KeySchema>;

export type Key = keyof typeof SCHEMA;

type ValueOf<K extends Key> =
  | NonNullable<ReturnType<(typeof SCHEMA)[K]['type']['parse']>>
  | ((typeof SCHEMA)[K] extends { default: unknown } ? never : undefined);

export function schemaOf(key: string): KeySchema | undefined {
  return Object.hasOwn(SCHEMA, key) ? SCHEMA[key as Key] : undefined;
}

/** A key's value in a checked configuration. As in Storm, null stands for the default. */
export function setting<K extends Key>(conf: Config, key: K): ValueOf<K> {
  return (conf[key] ?? schemaOf(key)?.default) as ValueOf<K>;
}

export function isSet(conf: Config, key: Key): boolean {
  return conf[key] !== undefined && conf[key] !== null;
}
