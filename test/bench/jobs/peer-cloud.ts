// The mocks, latencies and meter that Stormless is billed on, for functions that are written by hand.
//
// Every choice favours the peer. Its functions have the least memory (which makes waiting cheapest, and computing no
// dearer) and start at once. It takes the largest batches, and has no metrics and no alarms.
import type { KinesisStreamEvent, KinesisStreamRecord } from 'aws-lambda';
import type { Handler } from '../../../functions/runtime/handler.js';
import type { Ports } from '../../../functions/runtime/ports.js';
import { sharedLaterCharges } from '../../../infra/cost/later-charges.js';
import { Arrivals } from '../../../infra/cost/arrivals.js';
import { INVOCATION_LOG_BYTES, logDollars } from '../../../infra/cost/cloudwatch.js';
import { MONTH_MS } from '../../../infra/cost/month.js';
import { Cloud } from '../../../infra/local/cloud.js';
import { resolveFaults } from '../../../infra/local/faults/faults.js';
import { StreamFeed, type StreamTrigger } from '../../../infra/local/feeds/stream-feed.js';
import { shapeOf } from '../../../infra/local/feeds/stream-shapes.js';
import { LocalFunction } from '../../../infra/local/lambda/local-function.js';
import { RunMonitor } from '../../../infra/local/observe/run-monitor.js';
import { PRICES } from '../../../infra/local/prices.js';
import { Scheduler } from '../../../infra/local/time/scheduler.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { EVERYDAY, usageRecords, type Usage } from '../workloads/everyday.js';
import type { FeedTarget } from '../../../infra/local/feeds/feed.js';

export const TIMEOUT_MS = 300_000;

export class PeerCloud {
  readonly scheduler = new Scheduler({ virtual: true, startMs: 0 });
  readonly cloud: Cloud;
  /** The mocks ask for one, but none of it runs. */
  readonly #plan = planTopology(EVERYDAY.sum());

  constructor() {
    const fail = (_task: unknown, _phase: unknown, error: unknown): never => {
      throw error;
    };
    this.cloud = new Cloud({
      scheduler: this.scheduler,
      monitor: new RunMonitor(this.#plan, { taps: [], hooks: { error: fail }, write: () => {} }),
      seed: 1,
      faults: resolveFaults({}),
      chargeCompute: true,
      messageTimeoutMs: TIMEOUT_MS,
    });
  }

  addFunction(id: string, methods: (ports: Ports) => Partial<Handler>): LocalFunction {
    const memoryMb = AWS_LIMITS.lambda.minMemoryMb;
    const spec = { id, memoryMb, timeoutMs: TIMEOUT_MS, onCycle: false, watchFields: false };
    return new LocalFunction(this.cloud, { ...spec, createHandler: (ports) => methods(ports) as Handler });
  }

  /** Returns what invokes it. */
  addReader<T>(handle: (ports: Ports, event: T) => Promise<unknown>) {
    const reader = this.addFunction('reader', (ports) => ({
      handleEvent: (event) => handle(ports, event as T),
    }));
    const task = { component: 'reader', taskIndex: 0 };
    return (event: T) =>
      reader.invoke({ task, sparing: 'none', run: (handler) => handler.handleEvent!(event, 0) });
  }

  /** Puts usage into Kinesis at this rate, for a function that reads it. Returns how many records there will be. */
  feed(handle: (ports: Ports, records: Usage[]) => Promise<unknown>, rate: number, spanMs: number): number {
    const spout = componentOf(this.#plan, 'usage');
    const trigger = { ...spout.trigger, batchSize: AWS_LIMITS.lambda.batchRecords } as StreamTrigger;
    const decode = ({ kinesis }: KinesisStreamRecord): Usage =>
      JSON.parse(Buffer.from(kinesis.data, 'base64').toString());
    const invoke = this.addReader<KinesisStreamEvent>((ports, { Records }) =>
      handle(ports, Records.map(decode)),
    ) as FeedTarget['invoke'];
    const feed = new StreamFeed({ cloud: this.cloud, spout, invoke }, trigger, shapeOf(trigger));
    const arrivals = new Arrivals(0, rate, spanMs);
    const records = usageRecords(arrivals.count, rate);
    arrivals.deliver(this.scheduler, (index) => feed.put(records[index], {}));
    return arrivals.count;
  }

  /** Resolves to the dollars spent by the time that `isDone`. */
  async finish(isDone: () => boolean): Promise<number> {
    await this.scheduler.until(isDone);
    // The last invocations are billed when they end.
    const endMs = this.scheduler.now() + 1000;
    this.scheduler.at(endMs, () => {});
    await this.scheduler.until(() => this.scheduler.now() >= endMs);
    this.scheduler.stop();
    const { dollars, lambda } = this.cloud.meter.usage();
    return (
      dollars +
      logDollars(lambda.requests * INVOCATION_LOG_BYTES, PRICES) +
      sharedLaterCharges(this.cloud, PRICES).storage
    );
  }
}

export function perMonth(dollars: number, spanMs: number): number {
  return (dollars * MONTH_MS) / spanMs;
}
