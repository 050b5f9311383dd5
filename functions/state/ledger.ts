import type { Parcel } from '../../shared/wire/parcel.js';
import { SeenIds } from '../../shared/wire/seen-ids.js';
import type { Changes, Notes, Receipt } from './changes.js';
import { Deadlines } from './deadlines.js';
import { Keyspace } from './keyspace.js';

/** Everything that one task has committed: the sum of its log. */
export class Ledger {
  readonly values = new Keyspace();
  readonly expiries = new Deadlines();
  readonly timers = new Deadlines();
  readonly seen = new SeenIds();
  readonly receipts = new Map<string, Receipt>();
  /** Oldest first. */
  readonly parcels = new Map<string, Parcel>();
  notes: Notes = {};

  get sizeBytes(): number {
    return this.values.sizeBytes + this.expiries.sizeBytes + this.timers.sizeBytes + this.seen.sizeBytes;
  }

  apply(changes: Changes): void {
    this.values.apply(changes.values);
    this.expiries.apply(changes.expiries);
    this.timers.apply(changes.timers);
    this.seen.absorb(changes.seen);
    for (const receipt of changes.receipts) this.receipts.set(receipt.edgeId, receipt);
    for (const id of changes.closed) this.parcels.delete(id);
    for (const parcel of changes.opened) this.parcels.set(parcel.id, parcel);
    this.notes = changes.notes;
  }

  forgetReceiptsBefore(ms: number): void {
    for (const [edgeId, { atMs }] of this.receipts) if (atMs < ms) this.receipts.delete(edgeId);
  }

  whole(): Changes {
    return {
      values: this.values.whole(),
      expiries: this.expiries.whole(),
      timers: this.timers.whole(),
      seen: this.seen,
      receipts: [...this.receipts.values()],
      opened: [...this.parcels.values()],
      closed: [],
      notes: this.notes,
    };
  }
}
