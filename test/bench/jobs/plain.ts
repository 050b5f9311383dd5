// The plain serverless word count, on the same mocks, latencies and meter: one SQS message for each tuple,
// sent and received in tens, and one acker write for each tuple at each hop.
//
// Every choice favours it. Its queues are standard ones, its functions have the least memory (which makes
// waiting cheapest, and computing no dearer), its counts are not stored, nothing waits for an ack or looks
// for timeouts, and it writes no metrics.
import type { SQSEvent } from 'aws-lambda';
import { chunk } from '../../../functions/runtime/collections.js';
import type { Handler } from '../../../functions/runtime/handler.js';
import type { Ports } from '../../../functions/runtime/ports.js';
import { Arrivals } from '../../../infra/cost/arrivals.js';
import { INVOCATION_LOG_BYTES, logDollars } from '../../../infra/cost/cloudwatch.js';
import { MONTH_MS } from '../../../infra/cost/month.js';
import { Cloud } from '../../../infra/local/cloud.js';
import { resolveFaults } from '../../../infra/local/faults/faults.js';
import { QueueFeed } from '../../../infra/local/feeds/queue-feed.js';
import { LocalFunction } from '../../../infra/local/lambda/local-function.js';
import { Poller } from '../../../infra/local/lambda/poller.js';
import { RunMonitor } from '../../../infra/local/observe/run-monitor.js';
import { PRICES } from '../../../infra/local/prices.js';
import { Scheduler } from '../../../infra/local/time/scheduler.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { bareBolt } from '../workloads/bare.js';
import { Count, Split } from '../workloads/components.js';
import { firstRows, rowsOf } from '../workloads/inputs.js';
import { wordCount } from '../workloads/topologies.js';
import { SOURCE_BATCH } from './bills.js';

const { sqs, lambda } = AWS_LIMITS;
const TIMEOUT_MS = 300_000;
/** A mock mapping runs five batches at once and does not scale out, so more queues stand for that. */
const LINES_PER_SECOND_PER_QUEUE = 100;

/** DynamoDB cannot XOR, so edges are added to their root's sum and then taken from it. */
type Message = [root: string, edge: number, value: unknown];
type Line = { readonly id: string; readonly value: unknown };

class PlainWordCount {
  readonly scheduler = new Scheduler({ virtual: true, startMs: 0 });
  readonly cloud: Cloud;
  readonly plan = planTopology(wordCount());
  readonly #source: LocalFunction;
  readonly #pollers: Poller[] = [];
  readonly #queues: number;
  #sends = 0;
  #acked = 0;

  constructor(queues: number) {
    const fail = (_task: unknown, _phase: unknown, error: unknown): never => {
      throw error;
    };
    this.#queues = queues;
    this.cloud = new Cloud({
      scheduler: this.scheduler,
      monitor: new RunMonitor(this.plan, { taps: [], hooks: { error: fail }, write: () => {} }),
      seed: 1,
      faults: resolveFaults({}),
      chargeCompute: true,
      messageTimeoutMs: TIMEOUT_MS,
    });
    this.#source = this.#function('source', (ports) => ({
      handleEvent: (lines) => this.#start(ports, lines as Line[]),
    }));
    this.#addBolt('split', Split, 'count');
    this.#addBolt('count', Count);
  }

  emit(lines: readonly Line[]) {
    const task = { component: 'source', taskIndex: 0 };
    return this.#source.invoke({ task, sparing: 'none', run: (handler) => handler.handleEvent!(lines, 0) });
  }

  billIdleMinutes(feed: QueueFeed): void {
    this.scheduler.at(this.scheduler.now() + 60_000, () => {
      for (const each of [...this.#pollers, feed]) each.billEmptyReceives();
      this.billIdleMinutes(feed);
    });
  }

  /** Runs until every line's sum is back at zero. Resolves to the dollars spent. */
  async finish(lines: number): Promise<number> {
    await this.scheduler.until(() => this.#acked === lines);
    // The last invocations are billed when they end.
    const endMs = this.scheduler.now() + 1000;
    this.scheduler.at(endMs, () => {});
    await this.scheduler.until(() => this.scheduler.now() >= endMs);
    this.scheduler.stop();
    const usage = this.cloud.meter.usage();
    return usage.dollars + logDollars(usage.lambda.requests * INVOCATION_LOG_BYTES, PRICES);
  }

  #function(id: string, methods: (ports: Ports) => Partial<Handler>): LocalFunction {
    const spec = {
      id,
      memoryMb: lambda.minMemoryMb,
      timeoutMs: TIMEOUT_MS,
      onCycle: false,
      watchFields: false,
    };
    return new LocalFunction(this.cloud, { ...spec, createHandler: (ports) => methods(ports) as Handler });
  }

  #addBolt(id: string, Bolt: typeof Split | typeof Count, next?: string): void {
    const target = this.#function(id, (ports) => {
      const emitted: unknown[] = [];
      const execute = bareBolt(Bolt, ({ value }) => void (next && emitted.push(value)));
      const step = (body: string, output: Message[]): Promise<void> => {
        const [root, edge, value] = JSON.parse(body) as Message;
        execute(value);
        const children = emitted.splice(0).map((each): Message => [root, ports.random.next() + 1, each]);
        output.push(...children);
        return this.#add(
          ports,
          root,
          children.reduce((sum, child) => sum + child[1], -edge),
        );
      };
      return {
        handle: async ({ messages }) => {
          const output: Message[] = [];
          await Promise.all(messages.map(({ body }) => step(body, output)));
          if (next) await this.#send(ports, next, output);
          return [];
        },
      };
    });
    for (let taskIndex = 0; taskIndex < this.#queues; taskIndex++) {
      const queue = `${id}-${taskIndex}`;
      this.cloud.queues.createQueue({ name: queue, visibilityMs: TIMEOUT_MS });
      this.#pollers.push(new Poller(this.cloud, { queue, target, task: { component: id, taskIndex } }));
    }
  }

  async #start(ports: Ports, lines: readonly Line[]): Promise<void> {
    const messages = lines.map(({ id, value }): Message => [id, ports.random.next() + 1, value]);
    await Promise.all(messages.map(([root, edge]) => this.#add(ports, root, edge)));
    await this.#send(ports, 'split', messages);
  }

  async #add(ports: Ports, root: string, sum: number): Promise<void> {
    const item = await ports.acker.update({ partition: root, sort: 0 }, { increment: { sum } });
    if (item?.sum === 0) this.#acked++;
  }

  async #send({ queues }: Ports, bolt: string, messages: readonly Message[]): Promise<void> {
    const bodies = messages.map((message) => ({ body: JSON.stringify(message) }));
    await Promise.all(
      chunk(bodies, sqs.batchMessages).map((ten) =>
        queues.send(`${bolt}-${this.#sends++ % this.#queues}`, ten),
      ),
    );
  }
}

/** Dollars for lines taken evenly from the whole text. */
export async function plainAtFullLoad(lines: number): Promise<number> {
  const rows = rowsOf('text');
  const run = async (count: number): Promise<number> => {
    const plain = new PlainWordCount(1);
    const all = Array.from({ length: count }, (_, index) => {
      return { id: String(index), value: rows[Math.floor((index * rows.length) / count)] };
    });
    for (const batch of chunk(all, 1000)) void plain.emit(batch);
    return plain.finish(count);
  };
  await run(Math.ceil(lines / 10));
  return run(lines);
}

/** Dollars a month, fed by the same source, with the same batching window. */
export async function plainAtRate(rate: number, batchWindowSecs: number, spanSecs: number): Promise<number> {
  await plainAtFullLoad(500);
  const plain = new PlainWordCount(Math.ceil(rate / LINES_PER_SECOND_PER_QUEUE));
  const spout = componentOf(plain.plan, 'source');
  const feed = new QueueFeed(
    {
      cloud: plain.cloud,
      spout: { ...spout, settings: { ...spout.settings, concurrency: 1000 } },
      invoke: (event) =>
        plain.emit(
          (event as SQSEvent).Records.map(({ messageId, body }) => {
            return { id: messageId, value: body };
          }),
        ),
    },
    { type: 'sqs', resource: 'lines', batchSize: SOURCE_BATCH, batchWindowSecs },
    String,
  );
  const arrivals = new Arrivals(0, rate, spanSecs * 1000);
  const lines = firstRows('text', arrivals.count);
  plain.billIdleMinutes(feed);
  arrivals.deliver(plain.scheduler, (index) => void feed.put(lines[index], {}));
  const dollars = await plain.finish(arrivals.count);
  return (dollars * MONTH_MS) / (spanSecs * 1000);
}
