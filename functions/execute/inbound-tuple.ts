import { anchorNamesOf } from '../../shared/wire/ancestry.js';
import type { Ancestry, AncestryReader, Anchor, Root } from '../../shared/wire/ancestry.js';
import { BaseTuple, type Decoded, type TupleSource } from '../../shared/wire/base-tuple.js';
import { formatId, setChild, type Hash96 } from '../../shared/wire/lineage.js';
import type { Frozen } from '../../shared/wire/values.js';

/** What the tuples of one envelope share. */
export interface Block {
  readonly source: TupleSource;
  readonly columns: readonly (readonly Frozen[])[];
  readonly salt: Hash96;
  /** The execution that must settle them. */
  readonly owner: object;
  /** False for a tick or a timer, which nobody waits for. */
  readonly isData: boolean;
}

/** A tuple as a bolt gets it: a row of its envelope's columns. Only the engine makes one. */
export class InboundTuple extends BaseTuple implements Ancestry {
  a = 0;
  b = 0;
  c = 0;
  slot = 0;
  root: Root | undefined;
  index: number;
  moreAnchors: readonly Anchor[] | undefined;
  status: 'open' | 'held' | 'acked' | 'failed' = 'open';
  emitCount = 0;
  /** It has been encoded, as happens when it is put into state. */
  stored = false;
  readonly #block: Block;
  readonly #row: number;
  #decoded: Decoded | undefined;

  constructor(block: Block, row: number, parent: Ancestry & Pick<AncestryReader, 'ordinal'>) {
    super();
    this.#block = block;
    this.#row = row;
    this.root = parent.root;
    this.index = parent.index;
    this.moreAnchors = parent.moreAnchors;
    setChild(this, parent, block.salt, parent.ordinal);
  }

  get block(): Block {
    return this.#block;
  }

  get settled(): boolean {
    return this.status === 'acked' || this.status === 'failed';
  }

  get id(): string {
    return formatId(this);
  }

  get source(): TupleSource {
    return this.#block.source;
  }

  /** The same row in the same trees, under an id that descends from this one's. */
  child(ordinal: number): InboundTuple {
    const { a, b, c, slot, root, index, moreAnchors } = this;
    return new InboundTuple(this.#block, this.#row, { a, b, c, slot, root, index, moreAnchors, ordinal });
  }

  frozenAt(index: number): Frozen {
    return this.#block.columns[index]![this.#row];
  }

  decoded(): Decoded {
    return (this.#decoded ??= { values: [] });
  }

  override anchors(): string[] {
    return anchorNamesOf(this);
  }

  override noteStored(): void {
    this.stored = true;
  }
}
