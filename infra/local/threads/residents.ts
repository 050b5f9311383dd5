// The handlers that one worker hosts.
import type { Handler } from '../../../functions/runtime/handler.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import type { LoadedTopology } from '../../bundle/load-topology.js';
import { Dice } from '../dice.js';
import { createComponentHandler } from '../lambda/component-handler.js';
import { boltsIn, FieldWatch } from '../lambda/field-watch.js';
import { ownTimeout } from '../time/own-timers.js';
import { watchRequests, watchSleeps } from '../time/pacing.js';
import { REAL_WORK_CHECK_MS, RealWork } from '../time/real-work.js';
import { Calls, settle } from './calls.js';
import type { NewsBatch } from './news-batch.js';
import { sharedRealMs, type Report, type ToWorker } from './protocol.js';
import { ThreadClock } from './thread-clock.js';
import { threadPorts } from './thread-ports.js';

interface Resident {
  readonly handler: Handler;
  readonly clock: ThreadClock;
  readonly calls: Calls;
  readonly report: (report: Report) => void;
  /** Undefined for a spout. */
  readonly boltId: string | undefined;
  /** As the main thread last heard. */
  onRealWork: boolean;
}

export class Residents {
  readonly #loaded: LoadedTopology;
  readonly #virtual: boolean;
  readonly #newsBatch: NewsBatch;
  readonly #realWork: RealWork | undefined;
  readonly #residents = new Map<number, Resident>();
  readonly #fields = new FieldWatch();
  #nextCheck: NodeJS.Timeout | undefined;

  constructor(loaded: LoadedTopology, virtual: boolean, newsBatch: NewsBatch) {
    this.#loaded = loaded;
    this.#virtual = virtual;
    this.#newsBatch = newsBatch;
    this.#realWork = virtual ? RealWork.ifNeededBy(loaded.topology) : undefined;
    if (!virtual) return;
    newsBatch.beforePost = () => this.#reportWaits();
    watchRequests(() => newsBatch.add({ type: 'httpRequest' }));
  }

  obey({ environment, order, readingMs, sentAtMs }: ToWorker): void {
    this.#newsBatch.add({ type: 'done' });
    if (order.type === 'create') return this.#create(environment, order.component, order.seed);
    const resident = this.#residents.get(environment)!;
    const { handler, clock, calls } = resident;
    // On a virtual clock, waiting for one's turn on the thread takes no time.
    clock.set(readingMs, this.#virtual ? sharedRealMs() : sentAtMs);
    switch (order.type) {
      case 'handle':
        return void this.#run(resident, order.call, () => handler.handle(order.delivery));
      case 'shutdown':
        return void this.#run(resident, order.call, () => handler.shutdown());
      case 'answer':
        return calls.answer(order.call, order.settled);
      case 'discard':
        this.#residents.delete(environment);
        for (const message of this.#fields.losses(boltsIn(handler, resident.boltId)))
          this.#newsBatch.add({ type: 'warning', message });
    }
  }

  #create(environment: number, componentId: string, seed: number): void {
    const { topology, plan } = this.#loaded;
    const calls = new Calls();
    const report = (report: Report): void =>
      this.#newsBatch.add({ type: 'report', environment, readingMs: clock.now(), report });
    const clock: ThreadClock = new ThreadClock(calls, report, this.#newsBatch.plan);
    const onSkip = (): void => this.#newsBatch.add({ type: 'skippedSleep', component: componentId });
    const ports = {
      ...threadPorts(calls, report),
      clock: this.#virtual ? watchSleeps(clock, onSkip) : clock,
      random: new Dice(seed, environment),
    };
    const handler = createComponentHandler({
      topology,
      plan,
      component: componentOf(plan, componentId),
      ports,
    });
    const boltId = componentOf(plan, componentId).kind === 'bolt' ? componentId : undefined;
    this.#residents.set(environment, { handler, clock, calls, report, boltId, onRealWork: false });
  }

  async #run(resident: Resident, call: number, work: () => Promise<unknown>): Promise<void> {
    const settled = await settle(work);
    resident.clock.holds.drop();
    resident.report({ type: 'answer', call, settled });
    this.#fields.remember(boltsIn(resident.handler, resident.boltId));
  }

  #reportWaits(): void {
    const residents = [...this.#residents.values()];
    const mayCallBack = residents.some(({ clock }) => clock.holds.callbacks) && !!this.#realWork?.isAlive();
    clearTimeout(this.#nextCheck);
    if (mayCallBack) this.#nextCheck = ownTimeout(this.#newsBatch.plan, REAL_WORK_CHECK_MS);
    for (const resident of residents) {
      const { promise, callbacks } = resident.clock.holds;
      const onRealWork = promise || (callbacks && mayCallBack);
      if (onRealWork !== resident.onRealWork) resident.report({ type: 'waiting', onRealWork });
      resident.onRealWork = onRealWork;
    }
  }
}
