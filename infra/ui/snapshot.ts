// What the page is told, as JSON. A figure that a source cannot know is left out.

export interface Figures {
  readonly emitted?: number;
  readonly acked?: number;
  readonly failed?: number;
  /** The mean: a spout's time from emit to ack, a bolt's time for one tuple. */
  readonly latencyMs?: number;
  /** Messages in its queues, each a batch of tuples. */
  readonly backlog?: number;
}

export interface TaskView extends Figures {
  /** Its part of the tuples that its bolt executed, from 0 to 1. */
  readonly share?: number;
}

export interface ComponentView extends Figures {
  readonly id: string;
  readonly kind: 'spout' | 'bolt';
  readonly stateful: boolean;
  /** What the busiest task executed, over the mean. */
  readonly skew?: number;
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

export interface ErrorView {
  readonly component: string;
  readonly phase?: string;
  readonly message: string;
  readonly frames: readonly Frame[];
  readonly times: number;
  readonly lastAtMs: number;
}

export interface DeadLetterView {
  readonly component: string;
  readonly values: string;
  readonly reason: string;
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
  readonly taskIndex: number;
  readonly stream: string;
  readonly values: string;
}

export interface RootView extends TupleView {
  /** A tuple with no message id stays `emitted`. */
  readonly outcome: 'emitted' | 'acked' | 'failed';
}

export interface TreeView {
  readonly root: RootView;
  /** Each comes after its parent. */
  readonly descendants: readonly (TupleView & { readonly parent: string })[];
  /** Some descendants were not kept. */
  readonly cut: boolean;
  readonly failures: number;
  readonly lastReason?: string;
}

export interface Snapshot {
  readonly name: string;
  readonly phase: 'running' | 'draining' | 'ended' | 'failed' | 'deactivated' | 'unknown';
  /** Where it runs, and what time the figures cover. */
  readonly scope: string;
  /** What the reader must know first, such as why the run failed. */
  readonly notices: readonly string[];
  /** Upstream first. */
  readonly components: readonly ComponentView[];
  readonly edges: readonly EdgeView[];
  /** Newest first, like `roots`. */
  readonly errors: readonly ErrorView[];
  readonly deadLetters: { readonly count?: number; readonly shown: readonly DeadLetterView[] };
  readonly roots?: readonly RootView[];
  readonly bill: BillView;
}

/** A topology to look at: one that runs here, or a deployed one. */
export interface Source {
  /** Asked about once a second by each open page. The page shows the message of a rejection. */
  snapshot(): Promise<Snapshot>;
  tree?(rootId: string): TreeView | undefined;
}
