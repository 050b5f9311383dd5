import type { Duration } from '../base/sizes.js';
import type { Fields } from './fields.js';
import type { Resource } from './resource.js';
import type { Timers } from './state.js';
import type { GlobalStreamId } from './tuple.js';

/** Settings by key, each a JSON value. Keys outside `topology.`, `storm.` and `stormless.` are your own. */
export type Config = Readonly<Record<string, unknown>>;

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type Logger = Readonly<Record<LogLevel, (message: string, details?: unknown) => void>>;

export type GroupingName =
  'shuffle' | 'fields' | 'partialKey' | 'all' | 'global' | 'none' | 'direct' | 'localOrShuffle' | 'custom';

/** What a task knows about itself and its topology. */
export interface TopologyContext {
  /** The time in milliseconds. Use it instead of `Date.now()`, and tests can move it. */
  now(): number;
  /** Waits on the clock of `now()`, so it costs a test no time. A number is milliseconds. */
  sleep(time: number | Duration): Promise<void>;
  /** Aborts when the current invocation is out of time. Read it afresh for each call. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** Reports a number of your own. On AWS it becomes a CloudWatch metric of this component. */
  metric(name: string, value: number): void;
  /** Where a resource from `declareResources` is: a table's or bucket's name, a queue's URL, a function's or secret's ARN. */
  resource(name: string | Resource): string;
  /** Only for a bolt with `initState` and `onTimer`. */
  readonly timers: Timers;
  /** Only for a bolt with `eventTime` and `onEventTimer`. One fires when the watermark passes its time. */
  readonly eventTimers: Timers;
  /** Only for a bolt with `eventTime`: no tuple with an earlier timestamp is expected. `-Infinity` at first. */
  watermark(): number;

  getStormId(): string;
  getConf(): Config;
  getThisTaskId(): number;
  getThisTaskIndex(): number;
  getThisComponentId(): string;
  getThisStreams(): string[];
  getThisOutputFields(streamId?: string): Fields;
  /** Fields by stream. */
  getThisOutputFieldsForStreams(): Record<string, string[]>;
  /** Fields by source component, then by stream. */
  getThisInputFields(): Record<string, Record<string, string[]>>;
  getThisSources(): (GlobalStreamId & { readonly grouping: GroupingName })[];
  /** Groupings by stream, then by subscriber. */
  getThisTargets(): Record<string, Record<string, GroupingName>>;
  /** As `getThisSources`, for any component. */
  getSources(componentId: string): (GlobalStreamId & { readonly grouping: GroupingName })[];
  /** As `getThisTargets`, for any component. */
  getTargets(componentId: string): Record<string, Record<string, GroupingName>>;
  /** Component ids by task id. */
  getTaskToComponent(): Record<number, string>;
  /** In seconds. Every spout has the same. */
  maxTopologyMessageTimeout(): number;
  getComponentId(taskId: number): string | undefined;
  getComponentIds(): string[];
  getComponentTasks(componentId: string): number[];
  getComponentStreams(componentId: string): string[];
  getComponentOutputFields(componentId: string, streamId?: string): Fields;
  getTaskData(name: string): unknown;
  setTaskData(name: string, data: unknown): void;
}

/** Routes a stream for `customGrouping`. Each sending task has its own instance. */
export interface CustomStreamGrouping {
  prepare?(context: TopologyContext, stream: GlobalStreamId, targetTasks: readonly number[]): void;
  chooseTasks(senderTaskId: number, values: readonly unknown[]): readonly number[];
}
