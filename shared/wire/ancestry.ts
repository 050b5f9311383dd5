// Where each row of an envelope comes from: its parent's id and the spout tuples it descends from.
// Rows with one parent share a record, and a record holds only what differs from the one before.
import { ByteReader, ByteWriter, FormatError } from './bytes.js';
import type { Lineage } from './lineage.js';
import { storeProvenance, type Provenance } from './provenance.js';

/** A batch of tuples whose sender waits for their trees. */
export interface Root {
  /** Its item in the acker's table. */
  readonly id: string;
  readonly deadlineMs: number;
  /** The spout task, shard or stateful task that sent it. Empty for a source with no order. */
  readonly origin: string;
  /** Where in its origin the batch ends. A replay keeps this. */
  readonly position: bigint;
  /** The earliest that its oldest data may have reached the source. A replay keeps this. */
  readonly bornAtMs: number;
  /** It is suspected of killing a process, so no step mixes it with other batches. */
  readonly isolated: boolean;
  /** It is a retry, or its spout replays for itself, so that any batch may be one. */
  readonly mayBeReplay?: boolean;
  /** On the way to a bolt in event time. Tuples that differ in this have a root object each, with one id. */
  readonly provenance?: Provenance;
}

export interface Anchor {
  readonly root: Root;
  readonly index: number;
}

export interface Ancestry extends Lineage {
  /** Undefined for an untracked tuple. */
  root: Root | undefined;
  /** The place of the spout tuple in its batch. */
  index: number;
  /** The further trees of a tuple with several anchors. */
  moreAnchors: readonly Anchor[] | undefined;
}

export function blankAncestry(): Ancestry {
  return { a: 0, b: 0, c: 0, slot: 0, root: undefined, index: 0, moreAnchors: undefined };
}

export function anchorsOf({ root, index, moreAnchors }: Ancestry): Anchor[] {
  return root ? [{ root, index }, ...(moreAnchors ?? [])] : [];
}

export function anchorName(rootId: string, index: number): string {
  return `${rootId}:${index}`;
}

export function anchorNamesOf(ancestry: Ancestry): string[] {
  return anchorsOf(ancestry).map(({ root, index }) => anchorName(root.id, index));
}

const NEW_HASH = 1;
const NEW_ROOT = 2;
const MORE_ANCHORS = 4;

export class AncestryWriter {
  readonly bytes = new ByteWriter();
  /** Numbered from 1 in order of appearance; 0 stands for none. */
  readonly roots: Root[] = [];
  hasUntracked = false;
  /** By id and provenance, since each envelope that a step reads brings its own object for a root. */
  readonly #numbers = new Map<string, number>();
  #parent: Ancestry | undefined;
  readonly #last = blankAncestry();

  add(parent: Ancestry, ordinal: number): void {
    if (parent === this.#parent) return this.bytes.varint(ordinal * 2);
    this.#parent = parent;
    this.bytes.varint(ordinal * 2 + 1);
    this.#record(parent);
  }

  #record(parent: Ancestry): void {
    const { bytes } = this;
    const last = this.#last;
    const newHash = parent.a !== last.a || parent.b !== last.b || parent.c !== last.c;
    const newRoot = parent.root !== last.root;
    if (!parent.root) this.hasUntracked = true;
    bytes.u8((newHash ? NEW_HASH : 0) | (newRoot ? NEW_ROOT : 0) | (parent.moreAnchors ? MORE_ANCHORS : 0));
    bytes.u8((parent.slot - last.slot) & 255);
    last.slot = parent.slot;
    const step = parent.index - last.index;
    bytes.varint(step < 0 ? -2 * step - 1 : 2 * step);
    last.index = parent.index;
    if (newHash) {
      bytes.i32((last.a = parent.a));
      bytes.i32((last.b = parent.b));
      bytes.i32((last.c = parent.c));
    }
    if (newRoot) bytes.varint(this.#numberOf((last.root = parent.root)));
    if (!parent.moreAnchors) return;
    bytes.varint(parent.moreAnchors.length);
    for (const { root, index } of parent.moreAnchors) {
      bytes.varint(this.#numberOf(root));
      bytes.varint(index);
    }
  }

  #numberOf(root: Root | undefined): number {
    if (!root) return 0;
    const key = root.provenance ? root.id + String(storeProvenance(root.provenance)) : root.id;
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.roots.push(root));
    return this.#numbers.get(key)!;
  }
}

/** After each `next`, its fields describe that row's parent. */
export class AncestryReader implements Ancestry {
  a = 0;
  b = 0;
  c = 0;
  slot = 0;
  root: Root | undefined = undefined;
  index = 0;
  moreAnchors: readonly Anchor[] | undefined = undefined;
  ordinal = 0;
  readonly #bytes: ByteReader;
  readonly #roots: readonly Root[];

  constructor(bytes: Uint8Array, roots: readonly Root[]) {
    this.#bytes = new ByteReader(bytes);
    this.#roots = roots;
  }

  next(): void {
    const bytes = this.#bytes;
    const head = bytes.varint();
    this.ordinal = head >>> 1;
    if ((head & 1) === 0) return;
    const flags = bytes.u8();
    this.slot = (this.slot + bytes.u8()) & 255;
    const step = bytes.varint();
    this.index += step & 1 ? -((step + 1) >>> 1) : step >>> 1;
    if (flags & NEW_HASH) {
      this.a = bytes.i32();
      this.b = bytes.i32();
      this.c = bytes.i32();
    }
    if (flags & NEW_ROOT) this.root = this.#roots[bytes.varint() - 1];
    this.moreAnchors = flags & MORE_ANCHORS ? this.#readAnchors() : undefined;
  }

  #readAnchors(): Anchor[] {
    const anchors: Anchor[] = [];
    for (let left = this.#bytes.varint(); left > 0; left--) {
      const root = this.#roots[this.#bytes.varint() - 1];
      if (!root) throw new FormatError('A tuple names a root that its envelope lacks.');
      anchors.push({ root, index: this.#bytes.varint() });
    }
    return anchors;
  }
}
