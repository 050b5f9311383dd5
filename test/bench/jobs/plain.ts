// Storm's design taken as it is: one SQS message for each tuple, sent and received in tens, and one acker write for each
// tuple at each hop. Its queues are standard ones, its counts are not stored, and nothing looks for timeouts.
import { chunk } from '../../../functions/runtime/collections.js';
import type { Ports } from '../../../functions/runtime/ports.js';
import { Poller } from '../../../infra/local/lambda/poller.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { bareBolt } from '../workloads/bare.js';
import { Count, Pass, Split } from '../workloads/components.js';
import { rowsOf } from '../workloads/inputs.js';
import { PeerCloud, perMonth, TIMEOUT_MS } from './peer-cloud.js';

const { sqs } = AWS_LIMITS;
/** A mock mapping runs five batches at once and does not scale out, so more queues stand for that. */
const LINES_PER_SECOND_PER_QUEUE = 100;

/** DynamoDB cannot XOR, so edges are added to their root's sum and then taken from it. */
type Message = [root: string, edge: number, value: unknown];
type Line = { readonly id: string; readonly value: unknown };

/** A source, a bolt and a count. */
class MessagePerTuple {
  readonly peer = new PeerCloud();
  readonly #queues: number;
  #sends = 0;
  #acked = 0;

  constructor(First: typeof Pass, queues: number) {
    this.#queues = queues;
    this.#addBolt('first', First, 'count');
    this.#addBolt('count', Count);
  }

  /** Runs until every line's sum is back at zero. Resolves to the dollars spent. */
  finish(lines: number): Promise<number> {
    return this.peer.finish(() => this.#acked === lines);
  }

  #addBolt(id: string, Bolt: typeof Pass | typeof Count, next?: string): void {
    const target = this.peer.addFunction(id, (ports) => {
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
      this.peer.cloud.queues.createQueue({ name: queue, visibilityMs: TIMEOUT_MS });
      new Poller(this.peer.cloud, { queue, target, task: { component: id, taskIndex } });
    }
  }

  async start(ports: Ports, lines: readonly Line[]): Promise<void> {
    const messages = lines.map(({ id, value }): Message => [id, ports.random.next() + 1, value]);
    await Promise.all(messages.map(([root, edge]) => this.#add(ports, root, edge)));
    await this.#send(ports, 'first', messages);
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
    const plain = new MessagePerTuple(Split, 1);
    const all = Array.from({ length: count }, (_, index) => {
      return { id: String(index), value: rows[Math.floor((index * rows.length) / count)] };
    });
    const emit = plain.peer.addReader<Line[]>((ports, batch) => plain.start(ports, batch));
    for (const batch of chunk(all, 1000)) void emit(batch);
    return plain.finish(count);
  };
  await run(Math.ceil(lines / 10));
  return run(lines);
}

/** Dollars a month, for a check and a count of usage. Its empty receives are left out. */
export async function plainAtRate(rate: number, spanMs: number): Promise<number> {
  const plain = new MessagePerTuple(Pass, Math.ceil(rate / LINES_PER_SECOND_PER_QUEUE));
  const count = plain.peer.feed(
    (ports, records) =>
      plain.start(
        ports,
        records.map(({ id, customer }) => ({ id, value: customer })),
      ),
    rate,
    spanMs,
  );
  return perMonth(await plain.finish(count), spanMs);
}
