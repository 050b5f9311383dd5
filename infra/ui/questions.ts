// What the page may ask, and the answers. Each question is a route of the server, with its query.
import type { Outcome } from '../../functions/runtime/tuple-events.js';
import type { DeadLetterView, LetterPage, RootView, Snapshot, ThrownView, TupleView } from './snapshot.js';

/** What one bolt, or the steps after a component, did with one tuple. */
export interface Handling {
  readonly tuple: string;
  /** The id that the bolt knew it by, which is another for a copy. */
  readonly as: string;
  readonly component: string;
  readonly taskIndex: number;
  readonly role: 'steps' | 'window' | 'sink' | 'bolt';
  readonly outcome: Outcome;
  readonly failures: number;
  /** How often it came again and was dropped as a repeat. */
  readonly repeats: number;
  /** These two are of the latest failure. */
  readonly reason?: string;
  readonly thrown?: ThrownView;
}

export interface Descendant extends TupleView {
  readonly parent: string;
  /** It failed while nothing followed it, so the tuples between it and `parent` are not known. */
  readonly isIndirect?: boolean;
}

export interface TreeView {
  readonly root: RootView;
  /** A tuple comes once for each of its anchors in the tree. */
  readonly descendants: readonly Descendant[];
  readonly handlings: readonly Handling[];
  /** Some descendants were not kept. */
  readonly cut: boolean;
  readonly failures: number;
  readonly lastReason?: string;
}

export interface Trace {
  readonly trees: readonly TreeView[];
  /** Why there is nothing, or may be more. */
  readonly note?: string;
}

/** A timer, or the next window of one key. */
export interface DueView {
  readonly kind: string;
  readonly key: string;
  /** What must happen for it to fire. */
  readonly when: string;
}

export interface DueList {
  readonly count: number;
  /** The earliest. */
  readonly shown: readonly DueView[];
  /** How the bolt's windows are defined. */
  readonly definition?: string;
}

/** One thing that a task keeps for a key. */
export interface LookupEntry {
  readonly task: number;
  readonly what: string;
  readonly text: string;
}

export interface OpenLetter extends DeadLetterView {
  readonly trace: Trace;
}

export type Query = Readonly<Partial<Record<'root' | 'id' | 'component' | 'task' | 'key' | 'from', string>>>;

/** A topology to look at: one that runs here, or a deployed one. The page shows the message of a rejection. */
export interface Source {
  /** Asked about once a second by each open page. */
  snapshot(): Promise<Snapshot>;
  /** By `root`. Null if it is not kept. */
  tree(query: Query): Promise<TreeView | null>;
  /** By a message's `id`. */
  trace(query: Query): Promise<Trace>;
  /** By `component` and `task`. */
  dues(query: Query): Promise<DueList>;
  /** By `component` and `key`. */
  lookup(query: Query): Promise<LookupEntry[]>;
  /** By `from`. */
  letters(query: Query): Promise<LetterPage>;
  /** By `id`, with its values whole. Null if it is gone. */
  letter(query: Query): Promise<OpenLetter | null>;
}

export type Question = keyof Source;
export type Answer<Q extends Question> = Awaited<ReturnType<Source[Q]>>;
export type Ask = (question: Question, query: Query) => Promise<unknown>;

export const QUESTIONS: readonly Question[] = [
  'snapshot',
  'tree',
  'trace',
  'dues',
  'lookup',
  'letters',
  'letter',
];

export function askOf(source: Source): Ask {
  return (question, query) => source[question](query);
}
