// A virtual clock skips `context.sleep`. Where a sleep paces real HTTP requests, they then flood their server.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { performance } from 'node:perf_hooks';
import type { Clock, Ports } from '../../../functions/runtime/ports.js';
import type { Plan } from '../../../shared/plan/plan.js';
import { componentsRunBy } from '../../../shared/plan/inlining.js';

/** Where `fetch`, and `node:http` with `node:https`, announce each request of their thread. */
const REQUEST_CHANNELS = ['undici:request:create', 'http.client.request.start'];
/** A virtual clock flows while user code waits on real work, so a sleep may take its time after all. */
const SKIPPED_BELOW_SHARE = 0.5;

/** Lasts until the result is called. */
export function watchRequests(onRequest: () => void): () => void {
  for (const name of REQUEST_CHANNELS) subscribe(name, onRequest);
  return () => REQUEST_CHANNELS.forEach((name) => unsubscribe(name, onRequest));
}

/** The same clock, which also tells of each `context.sleep` that it has skipped. */
export function watchSleeps(clock: Clock, onSkip: () => void): Clock {
  return {
    now: () => clock.now(),
    sleep: (ms, signal) => clock.sleep(ms, signal),
    awaitUser: (kind) => clock.awaitUser(kind),
    userSleep(ms) {
      const startMs = performance.now();
      const sleep = clock.userSleep(ms);
      // Beside the sleeper's promise and not in its chain, so that the sleeper wakes no later.
      void sleep.then(() => performance.now() - startMs < ms * SKIPPED_BELOW_SHARE && onSkip());
      return sleep;
    },
  };
}

/**
 * Warns once of each component that had a sleep skipped between two requests. They need not be its own
 * requests: a spout that sleeps also paces those of the bolts after it. A rate limit is taken to sleep between any two.
 */
export class PacingWatch {
  readonly stop: () => void;
  readonly #plan: Plan;
  readonly #warn: (message: string) => void;
  /** The components with a skipped sleep since the last request. Undefined before the first request. */
  #sleepers: Set<string> | undefined;
  readonly #limited: readonly string[];
  readonly #warned = new Set<string>();

  constructor(plan: Plan, warn: (message: string) => void) {
    this.#plan = plan;
    this.#warn = warn;
    this.#limited = plan.components.filter(({ settings }) => settings.maxPerSecond).map(({ id }) => id);
    this.stop = watchRequests(() => this.requested());
  }

  /** For a handler on this thread. A worker watches its own, and tells `skipped` and `requested`. */
  watch(componentId: string, ports: Ports): Ports {
    return { ...ports, clock: watchSleeps(ports.clock, () => this.skipped(componentId)) };
  }

  skipped(componentId: string): void {
    if (!this.#warned.has(componentId)) this.#sleepers?.add(componentId);
  }

  requested(): void {
    for (const id of this.#sleepers ?? []) {
      this.#warned.add(id);
      this.#warn(
        `The virtual clock skips ${this.#limited.includes(id) ? 'the rate limit of' : 'context.sleep in'} ${this.#namesOf(id)}, but this run's HTTP requests are real, ` +
          'so they go out with no pause. To keep their pace, run without --drain, or in a test, use a ' +
          'LocalCluster without virtualTime.',
      );
    }
    this.#sleepers = new Set(this.#limited.filter((id) => !this.#warned.has(id)));
  }

  /** A fused or inline bolt sleeps on its host's clock. */
  #namesOf(hostId: string): string {
    const sharers = componentsRunBy(this.#plan, hostId);
    return sharers.map(({ id }) => `"${id}"`).join(' or ');
  }
}
