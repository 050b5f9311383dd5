import type { Answer, Query, Question } from '../questions.js';
import type { Snapshot } from '../snapshot.js';

/** What the page asks only when the user wants it. */
export type Inquiry = Exclude<Question, 'snapshot'>;

/** With neither an answer nor an error, it is on its way. */
export interface Asked<Q extends Inquiry> {
  readonly query: Query;
  readonly answer?: Answer<Q>;
  readonly error?: string;
  /** When the answer or the error came. */
  readonly atMs?: number;
}

export type Inquiries = { readonly [Q in Inquiry]?: Asked<Q> };

export interface State extends Inquiries {
  readonly snapshot?: Snapshot;
  /** Why the snapshot is not fresh. */
  readonly trouble?: string;
  /** The component whose tasks are shown. */
  readonly componentId?: string;
  /** By list: the snapshot that it keeps to while the pointer or the focus is in it, so that no row moves away. */
  readonly pausedLists: Readonly<Record<string, Snapshot | undefined>>;
  readonly showsWholeGraph: boolean;
}

/** What the parts of the page are drawn from, and act through. */
export interface Page {
  readonly state: State;
  readonly snapshot: Snapshot;
  readonly change: (changes: Partial<State>) => void;
  readonly ask: (inquiry: Inquiry, query: Query) => void;
}
