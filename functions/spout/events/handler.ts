// An event-source spout lets go of a record only when it is acked, dead-lettered or in the timer queue.
// Until the invocation returns, the source has it still, so a crash at any point repeats work and loses none.
import { cleanUpFused } from '../../execute/fused.js';
import type { BackpressureState } from '../../log/notes.js';
import type { BoltInstance, Delivery, Environment, Handler } from '../../runtime/handler.js';
import { Invocation } from '../../runtime/invocation.js';
import { settle } from '../../runtime/user-code.js';
import { SpoutCollector } from '../collector.js';
import { readControls } from '../controls.js';
import { SpoutTask } from '../task.js';
import { AckedAhead } from './acked-ahead.js';
import { forgetCursors, isBehindCursor, readCursors, saveCursors } from './cursors.js';
import { defer, reclaim, releaseHolds } from './deferral.js';
import { announce, answerPoke, withArrivals } from './progress.js';
import { RecordReader } from './record-reader.js';
import { EventRun } from './run.js';
import type { EventOutcome, SourceRecord, SourceSpout } from './source-spout.js';
import { hostFor, type Host } from '../../inline/host.js';
import { batchWindowMs } from '../../progress/shard-progress.js';

/** How long past its batching window a record's first delivery may come. It allows for a long poll of a quiet queue. */
const FIRST_DELIVERY_MS = 30_000;

interface Warm {
  readonly task: SpoutTask;
  readonly spout: SourceSpout;
  readonly collector: SpoutCollector;
}

function longestWaitMs(records: readonly SourceRecord[], nowMs: number): number {
  return records.reduce((most, { arrivedAtMs = nowMs }) => Math.max(most, nowMs - arrivedAtMs), 0);
}

export class EventSpoutHandler implements Handler {
  readonly #environment: Environment;
  /** An HTTP caller is told of a failure and retries for itself, so nothing is kept for it. */
  readonly #callerRetries: boolean;
  readonly #ackedAhead: AckedAhead | undefined;
  readonly #host: Host | undefined;
  /** This environment has answered the last event that it was given. */
  #hasAnswered = false;
  #warm: Warm | undefined;
  #backpressure: BackpressureState | undefined;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.#host = hostFor(environment);
    this.#callerRetries = environment.component.trigger?.type === 'http';
    if (!this.#callerRetries) this.#ackedAhead = new AckedAhead();
  }

  handleEvent(event: unknown, deadlineMs: number): Promise<unknown> {
    return this.#invoke(deadlineMs, async (invocation, warm) => {
      const records = await withArrivals(invocation, warm.spout.split(event));
      invocation.activity.backlogMs = longestWaitMs(records, invocation.now());
      // An event does not say that it has come before. But after a death it meets a new environment, or has grown old.
      const maxAgeMs = batchWindowMs(invocation.component) + FIRST_DELIVERY_MS;
      invocation.mayBeDeadly = !this.#hasAnswered || invocation.activity.backlogMs > maxAgeMs;
      this.#hasAnswered = false;
      const outcome = await this.#take(invocation, warm, records);
      const response = warm.spout.respond(outcome, event);
      await settle(invocation.ports.clock, response);
      this.#hasAnswered = true;
      return response;
    });
  }

  /** The wake queue brings deferred tuples, redriven dead letters and pokes. */
  handle({ messages, deadlineMs }: Delivery): Promise<string[]> {
    return this.#invoke(deadlineMs, async (invocation, { task, spout }) => {
      const controls = await readControls(invocation, messages);
      const replays = controls.filter((control) => control.kind === 'replay');
      const parcels = replays.map(({ contents }) => reclaim(invocation, contents));
      if (controls.some(({ kind }) => kind === 'poke')) await answerPoke(invocation, spout);
      const run = new EventRun(invocation, task, this.#backpressure);
      run.dispatcher.waiting = [...parcels];
      await run.pump();
      this.#remember(run);
      await defer(invocation, run.dispatcher.waiting);
      await releaseHolds(invocation, parcels);
      return [];
    });
  }

  instances(): ReadonlyMap<number, object> {
    return new Map(this.#warm && [[0, this.#warm.spout]]);
  }

  guests(): BoltInstance[] {
    return this.#host?.instances() ?? [];
  }

  /** Each invocation has closed its spout already. */
  async shutdown(): Promise<void> {
    await cleanUpFused(this.#environment);
    await this.#host?.cleanup();
  }

  async #take(invocation: Invocation, warm: Warm, records: readonly SourceRecord[]): Promise<EventOutcome> {
    const [saved, conclude] = await Promise.all([
      readCursors(invocation, records),
      announce(invocation, records, !this.#callerRetries),
    ]);
    const unread = records.filter((record) => !isBehindCursor(record, saved));
    const reader = new RecordReader(invocation, warm.task, warm.collector, unread, saved, this.#ackedAhead);
    const run = new EventRun(invocation, warm.task, this.#backpressure);
    await run.pumpFrom(reader);
    this.#remember(run);
    const limit = this.#callerRetries ? 0 : run.deferralLimit;
    const { kept, unfinished, rejected, cursors } = reader.divide(run.dispatcher.waiting, limit);
    await defer(invocation, kept);
    await (unfinished.length > 0
      ? saveCursors(invocation, cursors)
      : forgetCursors(invocation, saved.keys()));
    await conclude(unfinished);
    return { records, unfinished, rejected };
  }

  /** One caller's poison must not close the window on the next caller. */
  #remember({ dispatcher }: EventRun): void {
    const { state } = dispatcher.backpressure;
    this.#backpressure = this.#callerRetries ? { ...state, strikes: 0 } : state;
  }

  async #invoke<T>(deadlineMs: number, work: (invocation: Invocation, warm: Warm) => Promise<T>): Promise<T> {
    const invocation = new Invocation(this.#environment, 0, deadlineMs);
    const warm = (this.#warm ??= this.#warmUp(invocation));
    try {
      await warm.task.open(invocation, undefined);
    } catch (error) {
      invocation.report('open', error);
      throw error;
    }
    try {
      return await work(invocation, warm);
    } finally {
      // After an error, what was not sent belongs to records that will come again.
      warm.task.buffer.take();
      await warm.task.close();
      invocation.reportActivity();
    }
  }

  #warmUp(invocation: Invocation): Warm {
    const task = new SpoutTask(this.#environment, invocation, this.#host);
    const collector = new SpoutCollector(this.#environment, invocation.task, task.routes, task.buffer);
    return { task, collector, spout: task.spout as unknown as SourceSpout };
  }
}
