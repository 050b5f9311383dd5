// A failure travels straight to the root, as a note that says which tuples of the batch and why.
import { PermanentError } from '../../shared/base/errors.js';
import { FailedError } from '../../shared/base/failed-error.js';
import type { Ancestry } from '../../shared/wire/ancestry.js';
import { ByteReader, ByteWriter } from '../../shared/wire/bytes.js';
import { toBase64 } from '../../shared/wire/lists.js';

/**
 * - `error`: this tuple failed; retry it.
 * - `permanent`: this tuple failed; dead-letter it.
 * - `group`: something failed or timed out, and any of these tuples may be the cause.
 * - `busy`: it was not tried, and is not to blame.
 */
export type FailureKind = 'error' | 'permanent' | 'group' | 'busy';

export interface Failure {
  readonly kind: FailureKind;
  readonly reason: string;
  /** A refusal on the way to a window, where later tuples free no room: they only take it. */
  readonly holdsLine?: boolean;
  /** The least that the bolt wants the retry to wait. */
  readonly waitMs?: number;
  /** For a trace. It does not travel to the root. */
  readonly thrown?: unknown;
}

/** For what user code has thrown. */
export function failureOf(error: unknown, reason: string): Failure {
  if (error instanceof FailedError) return { kind: 'error', reason, waitMs: error.waitMs, thrown: error };
  return { kind: error instanceof PermanentError ? 'permanent' : 'error', reason, thrown: error };
}

export interface FailureNote {
  readonly rootId: string;
  readonly text: string;
}

const MAX_REASON_LENGTH = 400;
/** For each root and step. Later reasons are merged, as they often differ only in a quoted value. */
const MAX_REASONS = 32;

interface Group extends Failure {
  readonly indexes: number[];
  waitMs: number;
}

/** The failures of one step, by root. */
export class Failures {
  readonly #byRoot = new Map<string, Map<string, Group>>();

  constructor(
    private readonly boltId: string,
    private readonly refusalsHoldLine: () => boolean,
  ) {}

  add(tuple: Ancestry, failure: Failure): void {
    if (tuple.root) this.#add(tuple.root.id, tuple.index, failure);
    for (const { root, index } of tuple.moreAnchors ?? []) this.#add(root.id, index, failure);
  }

  /** Empties the list. */
  takeNotes(): FailureNote[] {
    const notes = [...this.#byRoot].flatMap(([rootId, groups]) =>
      [...groups.values()].map(({ kind, reason, indexes, waitMs }) => ({
        rootId,
        text: JSON.stringify([
          kind,
          reason,
          encodeRuns(indexes),
          kind === 'busy' && this.refusalsHoldLine(),
          this.boltId,
          waitMs,
        ] satisfies StoredNote),
      })),
    );
    this.#byRoot.clear();
    return notes;
  }

  #add(rootId: string, index: number, { kind, reason, waitMs = 0 }: Failure): void {
    let groups = this.#byRoot.get(rootId);
    if (!groups) this.#byRoot.set(rootId, (groups = new Map<string, Group>()));
    let key = kind + waitMs + reason;
    const merged = groups.size >= MAX_REASONS && !groups.has(key);
    if (merged) key = kind;
    let group = groups.get(key);
    if (!group) {
      const text = merged ? `One of many failures, such as: ${reason}` : reason;
      groups.set(key, (group = { kind, reason: text.slice(0, MAX_REASON_LENGTH), indexes: [], waitMs }));
    }
    group.waitMs = Math.max(group.waitMs, waitMs);
    group.indexes.push(index);
  }
}

type StoredNote = [
  kind: FailureKind,
  reason: string,
  runs: string,
  holdsLine?: boolean,
  boltId?: string,
  waitMs?: number,
];

const SEVERITY: readonly FailureKind[] = ['busy', 'group', 'error', 'permanent'];

/** By index in the batch. A tuple that failed in several ways gets the gravest, and of equals the longest wait. */
export function readNotes(notes: readonly string[]): Map<number, Failure> {
  const failures = new Map<number, Failure>();
  const parsed = notes.map((note) => JSON.parse(note) as StoredNote);
  const gravity = ([kind, , , holdsLine]: StoredNote): number =>
    2 * SEVERITY.indexOf(kind) + (holdsLine ? 1 : 0);
  parsed.sort((left, right) => gravity(left) - gravity(right) || (left[5] ?? 0) - (right[5] ?? 0));
  for (const [kind, reason, runs, holdsLine, , waitMs] of parsed) {
    const failure = { kind, reason, ...(holdsLine && { holdsLine }), ...(waitMs && { waitMs }) };
    const reader = new ByteReader(Buffer.from(runs, 'base64'));
    for (let index = 0; reader.remaining > 0;) {
      index += reader.varint();
      for (let left = reader.varint(); left > 0; left--) failures.set(index++, failure);
    }
  }
  return failures;
}

/** The bolts that wrote these notes. Undefined for one that does not say. */
export function authorsOf(notes: readonly string[]): (string | undefined)[] {
  return notes.map((note) => (JSON.parse(note) as StoredNote)[4]);
}

/** As pairs of gap and length. */
function encodeRuns(indexes: readonly number[]): string {
  const sorted = Uint32Array.from(new Set(indexes)).sort();
  const writer = new ByteWriter();
  for (let at = 0, end = 0; at < sorted.length;) {
    const start = sorted[at]!;
    let length = 1;
    while (sorted[at + length] === start + length) length++;
    writer.varint(start - end);
    writer.varint(length);
    at += length;
    end = start + length;
  }
  return toBase64(writer.finish());
}
