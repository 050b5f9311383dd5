/** The language of the scenarios. driver/ interprets it on Apache Storm, and on-stormless.ts here. */
import type { Answer, View } from './answer.js';

/** A method's name, then its arguments. */
export type Call = [method: string, ...args: (string | number | string[])[]];

export interface Emit {
  stream?: string;
  /** A bolt passes on its input's values by default. */
  values?: unknown[];
  /** A spout's message id. */
  id?: string;
  /** Makes it an `emitDirect`. */
  to?: [component: string, taskIndex: number];
}

export interface Step extends Emit {
  op:
    | 'emit'
    | 'ack'
    | 'fail'
    | 'resetTimeout'
    | 'reportError'
    | 'hold'
    | 'ackHeld'
    | 'sleep'
    | 'mark'
    | 'ask'
    | 'throwFailed'
    | 'throwReported'
    | 'throw';
  /** Runs the step only if the input's first value is, or is not, this. */
  when?: unknown;
  unless?: unknown;
  /** Runs the step only on the task's nth input, from 1. */
  nth?: number;
  /** The input by default. */
  anchor?: 'none' | 'held' | 'twice';
  /** Emits the input's first value less one. */
  countDown?: boolean;
  ms?: number;
  calls?: Call[];
}

export interface Stream {
  id: string | null;
  fields: string[];
  direct?: boolean;
}

export interface Input {
  from: string;
  stream?: string;
  /** The custom grouping sends a tuple whose first value is n to the last n tasks. */
  grouping:
    'shuffle' | 'localOrShuffle' | 'none' | 'all' | 'global' | 'direct' | 'fields' | 'partialKey' | 'custom';
  fields?: string[];
}

interface Common {
  id: string;
  hint?: number;
  tasks?: number;
  conf?: Record<string, unknown>;
  streams?: Stream[];
  inputs?: Input[];
  askContext?: Call[];
}

/** Each task runs the whole script, `perCall` emits to a `nextTuple`. Its `fail` does not emit again. */
export interface SpoutSpec extends Common {
  kind: 'spout';
  script: Emit[];
  perCall?: number;
  withoutFail?: boolean;
}

export interface BoltSpec extends Common {
  kind: 'rich' | 'basic' | 'stateful';
  script: Step[];
  onTick?: Step[];
}

export type Size = { count: number } | { ms: number };

/** Records each window, showing a tuple by its first value. With `join` it is a JoinBolt instead. */
export interface WindowedSpec extends Common {
  kind: 'windowed';
  window: {
    length: Size;
    slide: Size;
    timestampField?: string;
    lag?: { ms: number };
    lateStream?: string;
    /** The watermark is computed after these inputs, counted from 1, and at no other time. */
    watermarkAfter?: number[];
  };
  join?: {
    source: string;
    key: string;
    joins: { source: string; key: string; prior: string; left?: boolean }[];
    select: string;
    byStream?: boolean;
  };
}

export type Component = SpoutSpec | BoltSpec | WindowedSpec;

export interface Scenario {
  name: string;
  components: Component[];
  conf?: Record<string, unknown>;
  topologyName?: string;
  /** Puts an object that JSON cannot hold under this key. */
  opaqueConfKey?: string;
  /** What to compare, beside errors. By default: received, acked and failed. */
  views?: View[];
  /** How long to go on after the last tuple. */
  lingerMs?: number;
  /** Storm's JVM dies with its worker, so one scenario at most has this. */
  killsWorker?: boolean;
  /** Words that Stormless's error must hold, so that an error for another reason does not pass. */
  blames?: string;
}

/** Where the two differ on purpose: the parts of the answer that do, as each gives them. */
export interface Departure extends Scenario {
  storm: Answer;
  stormless: Answer;
}
