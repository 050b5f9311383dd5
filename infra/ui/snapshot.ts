// What the page is told each second, as JSON. A figure that a source cannot know is left out.

export interface Figures {
  readonly emitted?: number;
  readonly acked?: number;
  readonly failed?: number;
  /** The mean: a spout's time from emit to ack, a bolt's time for one tuple. */
  readonly latencyMs?: number;
  /** A bolt's messages in its queues, each a batch of tuples. A spout's records in its source. */
  readonly backlog?: number;
}

/** What a task waits for. Only `good` needs nobody's attention. */
export interface TaskStatus {
  readonly tone: 'good' | 'warn' | 'bad';
  readonly label: string;
  readonly why: string;
}

/** What a stateful task's last commit says. */
export interface CommittedView {
  readonly stateBytes?: number;
  readonly status?: TaskStatus;
  readonly watermarkMs?: number;
  /** The greatest timestamp that it has heard. */
  readonly greatestMs?: number;
}

export interface HotKey {
  readonly key: string;
  /** Of the task's tuples, from 0 to 1. */
  readonly share: number;
}

export interface TaskView extends Figures, CommittedView {
  /** Its part of the tuples that its bolt executed, from 0 to 1. */
  readonly share?: number;
  /** The most frequent first. */
  readonly hotKeys?: readonly HotKey[];
}

/** Oldest first, up to the present. Null where nothing is known. */
export interface History {
  readonly stepMs: number;
  /** Tuples that a spout emitted, or that a bolt acked or failed. */
  readonly perSecond: readonly (number | null)[];
  /** How far a spout was behind its source, or how long a bolt's input had waited in its queue. */
  readonly lagMs: readonly (number | null)[];
}

export interface ComponentView extends Figures {
  readonly id: string;
  readonly kind: 'spout' | 'bolt';
  readonly stateful: boolean;
  /** For each task, if it is stateful. */
  readonly maxStateBytes?: number;
  /** It has windows or timers. */
  readonly timed: boolean;
  /** What the busiest task executed, over the mean. */
  readonly skew?: number;
  readonly lagMs?: number;
  readonly history?: History;
  readonly tasks: readonly TaskView[];
}

/** One subscription. */
export interface EdgeView {
  readonly from: string;
  readonly to: string;
  readonly grouping: string;
  readonly tuples?: number;
  readonly perSecond?: number;
}

export interface Frame {
  readonly text: string;
  readonly inUserCode: boolean;
}

export interface ThrownView {
  readonly message: string;
  readonly frames: readonly Frame[];
  readonly cause?: ThrownView;
}

/** The latest of the errors that were thrown at one place. */
export interface ErrorView extends ThrownView {
  readonly component: string;
  readonly phase?: string;
  readonly place: string;
  readonly times: number;
  readonly lastAtMs: number;
}

export interface DeadLetterView {
  readonly id: string;
  readonly component: string;
  readonly values: string;
  readonly reason: string;
}

export interface LetterPage {
  readonly count?: number;
  readonly shown: readonly DeadLetterView[];
  /** How many letters the earlier pages hold. */
  readonly skipped: number;
  /** What to ask for as `from`, if there is such a page. */
  readonly previous?: number;
  readonly next?: number;
}

export interface BillView {
  readonly total: string;
  readonly lines: readonly { readonly what: string; readonly amount: string }[];
  /** What the model leaves out. */
  readonly caveat: string;
}

export interface TupleView {
  readonly id: string;
  readonly component: string;
  /** Not known of a tuple that was first seen where it failed. */
  readonly taskIndex?: number;
  readonly stream: string;
  readonly values: string;
}

export interface RootView extends TupleView {
  readonly messageId?: string;
  /** A tuple with no message id stays `emitted`. */
  readonly outcome: 'emitted' | 'acked' | 'failed';
  /** It, or a tuple that came of it, is a dead letter. */
  readonly isDeadLettered: boolean;
  /** It, or a tuple that came of it, has failed at least once. */
  readonly hasFailed: boolean;
}

export interface Snapshot {
  readonly name: string;
  /** When this changes, a new run has begun, and the page drops what it holds of the old one. */
  readonly runId: string;
  /** When the figures were read, by the topology's clock. */
  readonly atMs: number;
  readonly phase:
    'starting' | 'running' | 'draining' | 'silent' | 'ended' | 'failed' | 'deactivated' | 'unknown';
  /** Where it runs, and what time the figures cover. */
  readonly scope: string;
  /** What the reader must know first, such as why the run failed. */
  readonly notices: readonly string[];
  /** Upstream first. None if the topology has not loaded. */
  readonly components: readonly ComponentView[];
  readonly edges: readonly EdgeView[];
  /** Newest first. */
  readonly errors: readonly ErrorView[];
  readonly deadLetters: LetterPage;
  /** Those that have failed, and then the rest, each newest first. Only a run on this machine has them. */
  readonly roots?: readonly RootView[];
  readonly bill?: BillView;
}

export function isOver({ phase }: Snapshot): boolean {
  return phase === 'ended' || phase === 'failed';
}
