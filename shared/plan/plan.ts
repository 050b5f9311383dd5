// The plan is plain data and the one input of every back end: the engine, local mode and the construct.
import type { Config, GroupingName } from '../model/context.js';
import type { Access } from '../model/resource.js';
import type { Need, TimestampPlan, Trigger } from './traits.js';
import type { StreamSpec } from '../model/steps.js';

export interface Plan {
  /** Sorted by id. */
  readonly components: readonly ComponentPlan[];
  readonly settings: TopologySettings;
  readonly warnings: readonly string[];
}

export interface TopologySettings {
  readonly name: string;
  readonly messageTimeoutMs: number;
  /** False when `topology.acker.executors` is 0. */
  readonly acking: boolean;
  /** How long a failing tuple is retried before it is dead-lettered. */
  readonly retryAgeMs: number;
  readonly maxHops: number;
  /** The longest SQS message; a longer envelope travels through S3. */
  readonly maxMessageBytes: number;
  readonly workers: number;
  readonly classpath: readonly string[];
  readonly classpathBeginning: readonly string[];
}

export interface ComponentPlan {
  readonly id: string;
  readonly kind: 'spout' | 'bolt';
  readonly tasks: number;
  /** Storm's id of task 0; the others follow. */
  readonly firstTaskId: number;
  readonly streams: readonly StreamPlan[];
  /** In the order declared. Ticks and wake-ups go to the first. */
  readonly inputs: readonly InputPlan[];
  /** The module's, the deployer's and the component's own, merged. */
  readonly conf: Config;
  readonly settings: ComponentSettings;
  readonly stateful: boolean;
  /** Set when the bolt drops tuples whose id it has seen. */
  readonly dedupHorizonMs?: number;
  /** Set for a stateful bolt: whether a deployment may change its task count. */
  readonly mobility?: Mobility;
  /** Set by `migrateState`. */
  readonly stateVersion?: number;
  readonly windowed: boolean;
  /** A `StreamBuilder` has made it. */
  readonly ofStreams?: true;
  /** It is a `BatchBolt`. */
  readonly batched?: true;
  /** It is a sink that gathers rows in its state, and writes out only what it has committed. */
  readonly twoPhase?: true;
  /** It has windows or timers, so it asks how far its origins have got. */
  readonly timed: boolean;
  /** Set for a timed bolt that keeps a watermark. */
  readonly eventTime?: TimestampPlan;
  /** It is timed for its `eventTime` alone, and has no `onTimer`. */
  readonly eventTimeOnly?: true;
  /** A timed bolt is downstream, so this component says how far it has got. */
  readonly marked: boolean;
  readonly onCycle: boolean;
  /** A spout's message ids name the same tuple whichever task emits it. */
  readonly globalIds: boolean;
  /** For a fused bolt: the component whose function runs it, and whose `needs` include its own. */
  readonly host?: string;
  /** For an inline bolt: the spouts whose functions may run its steps, besides its own. */
  readonly inlinedBy?: readonly string[];
  /** Spouts only. */
  readonly trigger?: Trigger;
  readonly needs: readonly Need[];
  /** What it has named in `declareResources`. */
  readonly resources?: readonly DeclaredResource[];
}

export interface DeclaredResource {
  readonly type: 'table' | 'queue' | 'bucket' | 'secret' | 'function';
  readonly name: string;
  /** A function has none. */
  readonly access?: Access;
  /** What a local run has bound it to. */
  readonly location?: string;
}

/** Whether state can move to other tasks, or else what pins it. */
export type Mobility = 'movable' | 'undeclared' | 'ungrouped' | 'unkeyed';

export interface ComponentSettings {
  readonly memoryMb: number;
  /** The function's timeout. Whole seconds. */
  readonly timeoutMs: number;
  /** How many async `execute` calls may be open at once. */
  readonly concurrency: number;
  /** Infinite is written as 0. */
  readonly maxPending: number;
  readonly maxStateBytes: number;
  /** The most functions that the tasks are dealt over. Set for a stateful bolt; without it there is one. */
  readonly maxExecutors?: number;
  readonly tickMs?: number;
  /** The most tuples that all the bolt's tasks together begin in a second. */
  readonly maxPerSecond?: number;
  readonly debug: boolean;
}

export type StreamPlan = StreamSpec;

export interface InputPlan {
  readonly source: string;
  readonly stream: string;
  readonly grouping: GroupingName;
  /** For fields and partial-key groupings. */
  readonly fields: readonly string[];
  /** This bolt or a later one deduplicates, so a replay must reach the same task with the same id. */
  readonly replayStable: boolean;
  /** This input closes a cycle. */
  readonly backEdge: boolean;
}
