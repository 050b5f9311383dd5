import type { Monitor, TaskRef } from '../../functions/runtime/ports.js';
import { Dice } from './dice.js';
import type { Faults } from './faults/faults.js';
import { MessageFaults } from './faults/message-faults.js';
import { Meter } from './services/meter.js';
import { MockBlobs } from './services/mock-blobs.js';
import { MockQueues } from './services/mock-queues.js';
import { MockTable } from './services/mock-table.js';
import { TransitCollector } from './services/transit-collector.js';
import type { Scheduler } from './time/scheduler.js';
import { PROMPT, type Assumptions } from './assumptions.js';
import { isFifo } from './services/send-rules.js';

export interface CloudMonitor extends Monitor {
  /** A note of local mode's own. */
  warn(message: string): void;
  /** The task has sent tuples on. */
  sentTuples(task: TaskRef): void;
}

export interface CloudOptions {
  readonly scheduler: Scheduler;
  readonly monitor: CloudMonitor;
  readonly seed: number;
  readonly faults: Required<Faults>;
  readonly chargeCompute: boolean;
  readonly assumptions?: Assumptions;
  readonly messageTimeoutMs: number;
  /** How many runs came before, if this one goes on from their state. */
  readonly earlierRuns?: number;
}

/** More than a run can use, and few enough that millions of runs stay within a double's whole numbers. */
const SERIALS_PER_RUN = 1e9;

/** What all the functions of one local run share. */
export class Cloud {
  readonly scheduler: Scheduler;
  readonly monitor: CloudMonitor;
  readonly faults: Required<Faults>;
  readonly chargeCompute: boolean;
  readonly assumptions: Assumptions;
  /** Where the numbers of messages and fed records begin, so that kept state takes none for an earlier run's. */
  readonly firstSerial: number;
  readonly dice: Dice;
  readonly messageFaults: MessageFaults;
  readonly meter = new Meter();
  readonly queues: MockQueues;
  readonly acker: MockTable;
  readonly state: MockTable;
  readonly blobs: MockBlobs;
  readonly transit: TransitCollector;
  /** Stand-ins for what connectors reach, by resource name. */
  readonly resources = new Map<string, unknown>();
  /** By queue: whom to tell when it may have something to receive. */
  readonly queueListeners = new Map<string, () => void>();
  readonly #seed: number;
  #diceMade = 0;

  constructor(options: CloudOptions) {
    const { scheduler, monitor, seed, faults, chargeCompute, messageTimeoutMs, earlierRuns = 0 } = options;
    this.scheduler = scheduler;
    this.monitor = monitor;
    this.faults = faults;
    // On a real clock, computing takes its time anyway.
    this.chargeCompute = chargeCompute && scheduler.virtual;
    this.assumptions = options.assumptions ?? PROMPT;
    this.firstSerial = earlierRuns * SERIALS_PER_RUN;
    this.#seed = seed;
    this.dice = this.newDice();
    this.messageFaults = new MessageFaults(faults, this.dice, messageTimeoutMs);
    const mock = { now: scheduler.now, meter: this.meter };
    this.acker = new MockTable(mock);
    this.state = new MockTable(mock);
    this.blobs = new MockBlobs({ ...mock, onStored: (key) => this.transit.stored(key) });
    this.transit = new TransitCollector({
      now: scheduler.now,
      remove: (key) => this.blobs.expire(key),
      // A zombie goes on with a message that its retry has deleted, and a lost reply makes a sender send again.
      hasStragglers: faults.zombie > 0 || faults.lostReply > 0,
    });
    this.queues = new MockQueues({
      ...mock,
      firstSerial: this.firstSerial,
      watcher: {
        arriving: (id, body) => {
          this.transit.enqueued(body);
          return this.messageFaults.arriving(id, body);
        },
        removed: (body) => this.transit.dequeued(body),
        changed: (queue) => this.queueListeners.get(queue)?.(),
      },
    });
  }

  /** Call once a minute for each queue that Lambda reads. It keeps asking, and SQS bills for the empty answers. */
  billEmptyReceives(payer: string, queue: string): void {
    const item = isFifo(queue) ? 'sqsFifoRequest' : 'sqsStandardRequest';
    this.meter.billTo(payer, () => this.meter.charge(item, this.assumptions.emptyReceivesPerMinute));
  }

  newDice(): Dice {
    return new Dice(this.#seed, this.#diceMade++);
  }
}
