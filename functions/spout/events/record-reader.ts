// Turns the records of one event into batches, and remembers which record each tuple came from.
// It reads in steps: a whole record, or one yield of a large one.
import { freshLabel, Parcel, type Emission } from '../../../shared/wire/parcel.js';
import { sendDeadLetters, strayCasualty } from '../../emit/dead-letters.js';
import { originOf } from '../../progress/source-progress.js';
import type { Invocation } from '../../runtime/invocation.js';
import { describeError, isThenable, settle } from '../../runtime/user-code.js';
import type { Listener } from '../../send/dispatcher.js';
import { wasRefused } from '../../send/refused.js';
import { MAX_FILL_MS } from '../buffer.js';
import type { SpoutTask } from '../task.js';
import { positionOf } from './progress.js';
import type { EventOutcome, RecordCollector, SourceRecord, SourceSpout } from './source-spout.js';

interface Step {
  readonly record: SourceRecord;
  /** Where to resume after it. */
  cursor?: string;
  /** It was the last of its record, and ended well. */
  completes?: boolean;
  rejection?: string;
}

export interface Batch {
  readonly parcel: Parcel;
  readonly sizeBytes: number;
}

export class Intake implements Listener {
  readonly #invocation: Invocation;
  readonly #task: SpoutTask;
  readonly #collector: RecordCollector;
  readonly #records: readonly SourceRecord[];
  readonly #cursors: ReadonlyMap<string, string>;
  readonly #steps: Step[] = [];
  /** The step of each tuple that is not acked. */
  readonly #open = new Map<Emission, number>();
  #next = 0;
  #large: AsyncIterator<string> | undefined;

  constructor(
    invocation: Invocation,
    task: SpoutTask,
    collector: Omit<RecordCollector, 'room' | 'reject'>,
    records: readonly SourceRecord[],
    cursors: ReadonlyMap<string, string>,
  ) {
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
      const place = positionOf(record, startMs);
      if (place <= after) after = place - 1n;
      if (place > position) position = place;
      bornAtMs = Math.min(bornAtMs, record.arrivedAtMs ?? Infinity);
      await this.#step(record);
      if (buffer.isFull(size) || invocation.now() > startMs + MAX_FILL_MS) break;
      record = this.#records[this.#next];
    }
    const { emissions, casualties, sizeBytes } = buffer.take();
    buffer.counts.addTo(invocation);
    await sendDeadLetters(invocation, casualties);
    if (emissions.length === 0) return undefined;
    const origin = originOf(invocation.component.id, first.shard);
    const label = freshLabel(origin, after, position, bornAtMs);
    return { parcel: Parcel.of(invocation.newId(), label, emissions), sizeBytes };
  }

  async close(): Promise<void> {
    await this.#task.notify(() => this.#large?.return?.());
  }

  acked(emission: Emission): void {
    this.#open.delete(emission);
  }

  /** An event-source spout has no `fail`. */
  handedBack(): void {}

  /**
   * Keeps the first `limit` tuples of `failed` or so for a retry. The rest go back to the source, as do those
   * that a busy bolt refused, and in an ordered source all that follow. Call it when nothing is in flight.
   */
  divide(failed: readonly Parcel[], limit: number): Division {
    const stepOf = (emission: Emission): number => this.#open.get(emission) ?? -1;
    const waiting = new Set(failed.flatMap(({ emissions }) => emissions));
    const steps = [...waiting].map(stepOf).sort((left, right) => left - right);
    const lastKept = steps[limit - 1] ?? (limit > 0 ? Infinity : -1);
    const cut = failed
      .flatMap((parcel) => (wasRefused(parcel) ? parcel.emissions.map(stepOf) : []))
      .filter((step) => step >= 0)
      .reduce((a, b) => Math.min(a, b), steps.find((step) => step > lastKept) ?? this.#steps.length);
    const settled = this.#steps.slice(0, cut);
    const returned = new Set(steps.flatMap((step) => (step >= cut ? this.#steps[step]!.record : [])));
    const standsAlone = ({ record }: Step): boolean =>
      !record.ordered && record.shard === undefined && !returned.has(record);
    const finished = new Set(
      [...settled, ...this.#steps.slice(cut).filter(standsAlone)].flatMap((step) =>
        step.completes ? step.record : [],
      ),
    );
    const dropped = [...this.#open].filter(([emission]) => !waiting.has(emission));
    const rejected = [
      ...this.#steps.flatMap(({ record, rejection: reason }) => (reason ? [{ record, reason }] : [])),
      ...dropped.map(([, step]) => ({ record: this.#steps[step]!.record })),
    ];
    const kept = failed.map(({ id, label, emissions }) =>
      Parcel.of(
        id,
        label,
        emissions.filter((emission) => stepOf(emission) < cut),
      ),
    );
    return {
      kept: kept.filter(({ count }) => count > 0),
      unfinished: this.#records.filter((record) => !finished.has(record)),
      rejected,
      cursors: cursorsAfter(settled),
    };
  }

  async #step(record: SourceRecord): Promise<void> {
    const { emissions } = this.#task.buffer;
    const emitted = emissions.length;
    const step: Step = { record };
    this.#steps.push(step);
    try {
      await this.#advance(step);
    } catch (error) {
      this.#large = undefined;
      this.#recover(step, error);
    }
    if (!this.#large) this.#next++;
    for (let at = emitted; at < emissions.length; at++)
      if (emissions[at]!.tracked) this.#open.set(emissions[at]!, this.#steps.length - 1);
  }

  async #advance(step: Step): Promise<void> {
    const { clock } = this.#invocation.ports;
    const { record } = step;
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
      const part = await next;
      if (part.done) this.#large = undefined;
      else step.cursor = part.value;
    }
    step.completes = !this.#large;
  }

  #recover(step: Step, error: unknown): void {
    const { id, data, ordered, shard } = step.record;
    if ((error as Error | undefined)?.name === 'PermanentError') {
      this.#reject({ id, data }, describeError(error));
      step.completes = true;
      return;
    }
    this.#invocation.report('execute', error);
    if (ordered || shard !== undefined) this.#next = this.#records.length;
  }

  readonly #reject: RecordCollector['reject'] = (values, reason) => {
    const step = this.#steps.at(-1)!;
    step.rejection = step.rejection === undefined ? reason : `${step.rejection} ${reason}`.slice(0, 2000);
    this.#task.buffer.casualties.push(strayCasualty(values, reason, `${step.record.id} ${reason}`));
  };
}

export interface Division extends Omit<EventOutcome, 'records'> {
  /** To be deferred. */
  readonly kept: readonly Parcel[];
  /** By resume key: how far its records are settled. */
  readonly cursors: ReadonlyMap<string, string>;
}

function cursorsAfter(settled: readonly Step[]): Map<string, string> {
  const cursors = new Map<string, string>();
  for (const { record, cursor, completes } of settled) {
    const reached = record.position === undefined ? cursor : completes ? String(record.position) : undefined;
    if (record.resumeKey !== undefined && reached !== undefined) cursors.set(record.resumeKey, reached);
  }
  return cursors;
}
