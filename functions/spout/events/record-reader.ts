// Turns the records of one event into batches, and remembers which record each tuple came from.
// It reads in parts: a whole record, or one yield of a large one.
import { isThenable } from '../../../shared/base/thenable.js';
import type { Emission } from '../../../shared/wire/emission.js';
import { freshLabel, Parcel } from '../../../shared/wire/parcel.js';
import { deadLetterOf, sendDeadLetters } from '../../emit/dead-letters.js';
import { originOf } from '../../progress/source-progress.js';
import type { Invocation } from '../../runtime/invocation.js';
import { describeError, settle } from '../../runtime/user-code.js';
import type { Listener } from '../../send/dispatcher.js';
import { wasRefused } from '../../send/refused.js';
import { MAX_FILL_MS } from '../buffer.js';
import type { SpoutTask } from '../task.js';
import { tupleKey, type AckedAhead } from './acked-ahead.js';
import { positionOf } from './progress.js';
import type { EventOutcome, RecordCollector, SourceRecord, SourceSpout } from './source-spout.js';

interface Part {
  readonly record: SourceRecord;
  /** Where to resume after it. */
  cursor?: string;
  /** It was the last of its record, and ended well. */
  completes?: boolean;
  rejection?: string;
  /** The keys of its acked tuples, once it may have to go back behind a refused one. */
  acked?: string[];
}

export interface Batch {
  readonly parcel: Parcel;
  readonly sizeBytes: number;
}

export class RecordReader implements Listener {
  readonly #invocation: Invocation;
  readonly #task: SpoutTask;
  readonly #collector: RecordCollector;
  readonly #records: readonly SourceRecord[];
  readonly #cursors: ReadonlyMap<string, string>;
  readonly #parts: Part[] = [];
  /** The part of each tuple that is not acked. */
  readonly #open = new Map<Emission, number>();
  readonly #ackedAhead: AckedAhead | undefined;
  #hasRefusal = false;
  #next = 0;
  #large: AsyncIterator<string> | undefined;

  constructor(
    invocation: Invocation,
    task: SpoutTask,
    collector: Omit<RecordCollector, 'room' | 'reject'>,
    records: readonly SourceRecord[],
    cursors: ReadonlyMap<string, string>,
    ackedAhead: AckedAhead | undefined,
  ) {
    this.#ackedAhead = ackedAhead;
    this.#invocation = invocation;
    this.#task = task;
    this.#records = records;
    this.#cursors = cursors;
    this.#collector = Object.assign(collector, {
      room: () => Math.max(1, task.batchSize - task.buffer.tracked),
      reject: this.#reject,
    });
  }

  get hasMore(): boolean {
    return this.#next < this.#records.length;
  }

  /** The records that are wholly acked, as are all before them. */
  get settled(): SourceRecord[] {
    const [firstOpen = this.#parts.length] = this.#open.values();
    return this.#parts.slice(0, firstOpen).flatMap(({ record, completes }) => (completes ? record : []));
  }

  /** Reads about `size` tuples, all of one shard. What it rejects is dead-lettered when this resolves. */
  async read(size: number): Promise<Batch | undefined> {
    const invocation = this.#invocation;
    const { buffer } = this.#task;
    const first = this.#records[this.#next]!;
    const startMs = invocation.now();
    let after = positionOf(first, startMs) - 1n;
    let position = after;
    let bornAtMs = startMs;
    this.#task.batchSize = size;
    for (let record: SourceRecord | undefined = first; record && record.shard === first.shard;) {
      const emitted = buffer.emissions.length;
      await this.#readPart(record);
      // A batch must not claim a record that could not be read, as the shard's mark will stop before that.
      if (buffer.emissions.length > emitted) {
        const place = positionOf(record, startMs);
        if (place <= after) after = place - 1n;
        if (place > position) position = place;
        bornAtMs = Math.min(bornAtMs, record.waitingFromMs ?? record.arrivedAtMs ?? Infinity);
      }
      if (buffer.isFull(size) || invocation.now() > startMs + MAX_FILL_MS) break;
      record = this.#records[this.#next];
    }
    const { emissions, deadLetters, sizeBytes } = buffer.take();
    buffer.counts.addTo(invocation);
    await sendDeadLetters(invocation, deadLetters);
    if (emissions.length === 0) return undefined;
    const origin = originOf(invocation.component.id, first.shard);
    const label = freshLabel(origin, after, position, bornAtMs);
    return { parcel: Parcel.of(invocation.newId(), label, emissions), sizeBytes };
  }

  async close(): Promise<void> {
    await this.#task.notify(() => this.#large?.return?.());
  }

  refused(): void {
    this.#hasRefusal = true;
  }

  acked(emission: Emission): void {
    const part = this.#hasRefusal ? this.#parts[this.#open.get(emission) ?? -1] : undefined;
    if (part) (part.acked ??= []).push(tupleKey(part.record, emission));
    this.#open.delete(emission);
  }

  /**
   * Keeps the first `limit` tuples of `failed` or so for a retry. The rest go back to the source, as do those
   * that a busy bolt refused, and in an ordered source all that follow. Call it when nothing is in flight.
   */
  divide(failed: readonly Parcel[], limit: number): Division {
    const partOf = (emission: Emission): number => this.#open.get(emission) ?? -1;
    const waiting = new Set(failed.flatMap(({ emissions }) => emissions));
    const parts = [...waiting].map(partOf).sort((left, right) => left - right);
    const lastKept = parts[limit - 1] ?? (limit > 0 ? Infinity : -1);
    const cut = failed
      .flatMap((parcel) => (wasRefused(parcel) ? parcel.emissions.map(partOf) : []))
      .filter((part) => part >= 0)
      .reduce((a, b) => Math.min(a, b), parts.find((part) => part > lastKept) ?? this.#parts.length);
    const settled = this.#parts.slice(0, cut);
    const returned = new Set(parts.flatMap((part) => (part >= cut ? this.#parts[part]!.record : [])));
    const standsAlone = ({ record }: Part): boolean =>
      !record.ordered && record.shard === undefined && !returned.has(record);
    const finished = new Set(
      [...settled, ...this.#parts.slice(cut).filter(standsAlone)].flatMap((part) =>
        part.completes ? part.record : [],
      ),
    );
    this.#rememberAcked(this.#parts.slice(cut).filter(({ record }) => !finished.has(record)));
    const dropped = [...this.#open].filter(([emission]) => !waiting.has(emission));
    const rejected = [
      ...this.#parts.flatMap(({ record, rejection: reason }) => (reason ? [{ record, reason }] : [])),
      ...dropped.map(([, part]) => ({ record: this.#parts[part]!.record })),
    ];
    const kept = failed.map(({ id, label, emissions }) =>
      Parcel.of(
        id,
        label,
        emissions.filter((emission) => partOf(emission) < cut),
      ),
    );
    return {
      kept: kept.filter(({ count }) => count > 0),
      unfinished: this.#records.filter((record) => !finished.has(record)),
      rejected,
      cursors: cursorsAfter(settled),
    };
  }

  #rememberAcked(returned: readonly Part[]): void {
    if (returned.length === 0) return;
    const open = new Set(
      [...this.#open].map(([emission, at]) => tupleKey(this.#parts[at]!.record, emission)),
    );
    this.#ackedAhead?.add(returned.flatMap(({ acked = [] }) => acked.filter((key) => !open.has(key))));
  }

  async #readPart(record: SourceRecord): Promise<void> {
    const { buffer } = this.#task;
    const { emissions } = buffer;
    const emitted = emissions.length;
    const part: Part = { record };
    this.#parts.push(part);
    try {
      await this.#advance(part);
    } catch (error) {
      this.#large = undefined;
      this.#recover(part, error);
    }
    if (!this.#large) this.#next++;
    for (const emission of emissions.splice(emitted)) {
      if (emission.tracked && this.#ackedAhead?.take(record, emission)) {
        (part.acked ??= []).push(tupleKey(record, emission));
        buffer.tracked--;
        continue;
      }
      emissions.push(emission);
      if (emission.tracked) this.#open.set(emission, this.#parts.length - 1);
    }
  }

  async #advance(part: Part): Promise<void> {
    const { clock } = this.#invocation.ports;
    const { record } = part;
    if (!this.#large) {
      const cursor = record.resumeKey === undefined ? undefined : this.#cursors.get(record.resumeKey);
      const result = (this.#task.spout as unknown as SourceSpout).read(record, this.#collector, cursor);
      if (isThenable(result)) await settle(clock, result);
      else if (result instanceof Object && Symbol.asyncIterator in result)
        this.#large = result[Symbol.asyncIterator]();
    }
    if (this.#large) {
      const next = this.#large.next();
      await settle(clock, next);
      const yielded = await next;
      if (yielded.done) this.#large = undefined;
      else part.cursor = yielded.value;
    }
    part.completes = !this.#large;
  }

  #recover(part: Part, error: unknown): void {
    const { id, data, ordered, shard } = part.record;
    if ((error as Error | undefined)?.name === 'PermanentError') {
      this.#reject({ id, data }, describeError(error));
      part.completes = true;
      return;
    }
    this.#invocation.report('execute', error);
    if (ordered || shard !== undefined) this.#next = this.#records.length;
  }

  readonly #reject: RecordCollector['reject'] = (values, reason) => {
    const part = this.#parts.at(-1)!;
    part.rejection = part.rejection === undefined ? reason : `${part.rejection} ${reason}`.slice(0, 2000);
    const recordId = part.record.id;
    this.#task.buffer.deadLetters.push({
      ...deadLetterOf(values, reason, `${recordId} ${reason}`),
      recordId,
    });
  };
}

export interface Division extends Omit<EventOutcome, 'records'> {
  /** To be deferred. */
  readonly kept: readonly Parcel[];
  /** By resume key: how far its records are settled. */
  readonly cursors: ReadonlyMap<string, string>;
}

function cursorsAfter(settled: readonly Part[]): Map<string, string> {
  const cursors = new Map<string, string>();
  for (const { record, cursor, completes } of settled) {
    const reached = record.position === undefined ? cursor : completes ? String(record.position) : undefined;
    if (record.resumeKey !== undefined && reached !== undefined) cursors.set(record.resumeKey, reached);
  }
  return cursors;
}
