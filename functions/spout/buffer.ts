import type { Emission } from '../../shared/wire/parcel.js';
import { EmitCounts } from '../emit/emit-counts.js';
import type { Casualty } from '../replay/dead-letters.js';
import { MAX_BATCH_TUPLES } from '../replay/pending-window.js';

const MAX_BATCH_BYTES = 4 * 2 ** 20;
/** A slow spout's tuples wait no longer than this for their batch to fill. */
export const MAX_FILL_MS = 250;

/** What a spout has emitted since its last batch left. */
export class SpoutBuffer {
  emissions: Emission[] = [];
  casualties: Casualty[] = [];
  /** How many of the emissions count against the pending window. */
  tracked = 0;
  sizeBytes = 0;
  readonly counts = new EmitCounts();
  /** Between runs, nothing would send an emit. */
  open = false;

  get length(): number {
    return this.emissions.length + this.casualties.length;
  }

  /** For a batch of `batchSize` tracked tuples. */
  isFull(batchSize: number): boolean {
    return this.tracked >= batchSize || this.length >= MAX_BATCH_TUPLES || this.sizeBytes >= MAX_BATCH_BYTES;
  }

  take(): { emissions: Emission[]; casualties: Casualty[]; sizeBytes: number } {
    const { emissions, casualties, sizeBytes } = this;
    this.emissions = [];
    this.casualties = [];
    this.tracked = this.sizeBytes = 0;
    return { emissions, casualties, sizeBytes };
  }
}
