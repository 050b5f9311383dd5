import type { HttpResponse } from '../../../functions/connectors/sources/events/http-spout.js';
import { lagMockName } from '../../../functions/spout/events/progress.js';
import { TopologyError } from '../../../shared/base/errors.js';
import { show } from '../../../shared/base/show.js';
import { checkOptionNames } from '../../../shared/model/option-names.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import type { ComponentPlan, Plan } from '../../../shared/plan/plan.js';
import type { EventTrigger } from '../../../shared/plan/traits.js';
import type { Cloud } from '../cloud.js';
import type { LocalFunction } from '../lambda/local-function.js';
import type { MockResources } from '../resources/index.js';
import { DirectFeed, HttpFeed, type HttpRequest } from './direct-feed.js';
import { bytesOf, FEED_OPTIONS, type Feed, type FeedOptions, type FeedTarget } from './feed.js';
import { eventBridgeBodies, s3Bodies } from './queue-bodies.js';
import { QueueFeed } from './queue-feed.js';
import { StreamFeed } from './stream-feed.js';
import { shapeOf } from './stream-shapes.js';

/** The sources of a topology's event-source spouts. */
export class Feeds {
  readonly #plan: Plan;
  readonly #cloud: Cloud;
  readonly #resources: MockResources;
  readonly #bySpout = new Map<string, Feed>();
  #stopped = false;

  constructor(plan: Plan, cloud: Cloud, resources: MockResources) {
    this.#plan = plan;
    this.#cloud = cloud;
    this.#resources = resources;
  }

  /** The id of a spout that has yet to answer for some of what it was fed. */
  get behind(): string | undefined {
    for (const [id, { backlog }] of this.#bySpout) if (backlog > 0) return id;
    return undefined;
  }

  backlogOf(spoutId: string): number {
    return this.#bySpout.get(spoutId)?.backlog ?? 0;
  }

  oldestAtMsOf(spoutId: string): number {
    return this.#bySpout.get(spoutId)?.oldestAtMs ?? Infinity;
  }

  /** Does nothing for a component that no event source runs. */
  connect(spout: ComponentPlan, lambda: LocalFunction): void {
    const { id, trigger } = spout;
    if (!trigger || trigger.type === 'schedule') return;
    const invoke: FeedTarget['invoke'] = (event) =>
      this.#stopped
        ? new Promise(() => {})
        : lambda.invoke({
            task: { component: id, taskIndex: 0 },
            sparing: 'none',
            run: (handler, deadlineMs) => handler.handleEvent!(event, deadlineMs),
          });
    const feed = this.#feedFor({ cloud: this.#cloud, spout, invoke }, trigger);
    this.#bySpout.set(id, feed);
    if (feed.checkLag) this.#cloud.resources.set(lagMockName(id), feed);
  }

  /** Throws for a component that cannot be fed. */
  of(spoutId: string): Feed {
    const { id, needs } = componentOf(this.#plan, spoutId);
    const feed = this.#bySpout.get(id);
    if (this.#stopped) throw new TopologyError('This topology has been killed. Submit it again to feed it.');
    if (feed) return feed;
    if (needs.some(({ type }) => type === 'files')) {
      throw new TopologyError(
        `"${id}" cannot be fed, because it reads files. Give it the option "path", or -c input=FILE.`,
      );
    }
    const others =
      this.#bySpout.size > 0
        ? `Feed one of: ${[...this.#bySpout.keys()].join(', ')}.`
        : 'This topology has none.';
    throw new TopologyError(`"${id}" cannot be fed, because it is not an event-source spout. ${others}`);
  }

  async feed(spoutId: string, records: Iterable<unknown>, options: FeedOptions = {}): Promise<void> {
    const feed = this.of(spoutId);
    checkOptionNames('option', options, FEED_OPTIONS);
    if (!(records instanceof Object && Symbol.iterator in records) || records instanceof Uint8Array)
      throw new TopologyError(`feed() takes a list of records, but got ${show(records)}.`);
    // With no wait between them, so that a real clock cannot cut the batch short.
    await Promise.all(Array.from(records, async (record) => feed.put(record, options)));
  }

  request(spoutId: string, request: HttpRequest): Promise<HttpResponse> {
    const feed = this.of(spoutId);
    checkOptionNames('part of a request', request, ['method', 'path', 'headers', 'body']);
    if (feed instanceof HttpFeed) return feed.request(request);
    throw new TopologyError(`"${spoutId}" takes no HTTP requests. Use feed().`);
  }

  billEmptyReceives(): void {
    for (const feed of this.#bySpout.values()) feed.billEmptyReceives?.();
  }

  stop(): void {
    this.#stopped = true;
  }

  #feedFor(target: FeedTarget, trigger: EventTrigger): Feed {
    switch (trigger.type) {
      case 'sqs':
        return new QueueFeed(target, trigger, (record) => bytesOf(record).toString());
      case 's3':
        return new QueueFeed(
          target,
          trigger,
          s3Bodies(target, trigger, this.#resources.bucket(trigger.resource)),
        );
      case 'eventbridge':
        return new QueueFeed(target, trigger, eventBridgeBodies(target, trigger));
      case 'http':
        return new HttpFeed(target, this.#plan.settings.retryAgeMs);
      case 'custom':
        return new DirectFeed(target, this.#plan.settings.retryAgeMs);
      default:
        return new StreamFeed(target, trigger, shapeOf(trigger));
    }
  }
}
