// The one way to run a topology on the mocks. The public API and the command line are thin over it.
import { decodeDeadLetter, type DecodedDeadLetter } from '../../functions/emit/dead-letters.js';
import { createRelayHandler } from '../../functions/emit/relay.js';
import { readTaskState } from '../../functions/log/read-state.js';
import { ACTIVATION_KEY } from '../../functions/spout/scheduled/activation.js';
import { TopologyError } from '../../shared/base/errors.js';
import { show } from '../../shared/base/show.js';
import { msToWait, type Duration } from '../../shared/base/sizes.js';
import type { StormTopology } from '../../shared/model/topology.js';
import { requireBindings } from '../../shared/plan/declared-resources.js';
import { componentOf } from '../../shared/plan/lookup.js';
import { DEAD_LETTER_QUEUE } from '../../shared/plan/names.js';
import { planTopology } from '../../shared/plan/plan-topology.js';
import type { Plan } from '../../shared/plan/plan.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';
import type { Control } from '../../shared/wire/control.js';
import { isEventSpout } from '../common/plan-queries.js';
import { notRewound, REWIND_WAIT_MS, rewindable, tasksAwaiting, type Stored } from '../common/watermarks.js';
import { Cloud } from './cloud.js';
import { Deployment, type HandlerFactory } from './deployment.js';
import { Dice } from './dice.js';
import { drain } from './drain.js';
import { resolveFaults } from './faults/faults.js';
import type { Feeds } from './feeds/feeds.js';
import { createComponentHandler } from './lambda/component-handler.js';
import { servicePorts, type ServicePorts } from './lambda/service-ports.js';
import type { LocalRunOptions } from './local-run-options.js';
import { Recording } from './observe/recording.js';
import { RunMonitor, type TaskError, type TaskTotals } from './observe/run-monitor.js';
import { StallWatch } from './observe/stall-watch.js';
import type { MockResources } from './resources/index.js';
import { Rollout } from './rollout.js';
import type { Usage } from './services/meter.js';
import { stateIn, type TaskStates } from './task-states.js';
import { ThreadPool } from './threads/thread-pool.js';
import { PacingWatch } from './time/pacing.js';
import { RealWork } from './time/real-work.js';
import { SandboxClock } from './time/sandbox-clock.js';
import { Scheduler } from './time/scheduler.js';

export const DEFAULT_SEED = 1;
export const VIRTUAL_START_MS = Date.UTC(2030, 0, 1);
const REWIND_LOOK_MS = 100;

/** On a virtual clock, nothing happens until `advance` or `drain`. Always end with `stop`. */
export function startLocalRun(topology: StormTopology, options: LocalRunOptions = {}): LocalRun {
  return new LocalRun(topology, options);
}

function wholeNumber(option: string, value: unknown): number {
  if (Number.isSafeInteger(value)) return value as number;
  throw new TopologyError(`The option "${option}" must be a whole number, but is ${show(value)}.`);
}

export class LocalRun {
  /** The mocks and the scheduler. */
  readonly cloud: Cloud;
  readonly recording: Recording | undefined;
  readonly #monitor: RunMonitor;
  readonly #stalls: StallWatch;
  readonly #deployment: Deployment;
  readonly #rollout: Rollout;
  readonly #realWork: RealWork | undefined;
  readonly #pacing: PacingWatch | undefined;
  readonly #threads: ThreadPool | undefined;
  /** Reaches the mocks at once, with no faults and no bill. */
  readonly #inspection: ServicePorts;
  readonly #decodedLetters = new Map<string, DecodedDeadLetter>();
  readonly #maxDrainTuples: number;
  #resumable = false;
  #rewinds = 0;
  #stopping: Promise<void> | undefined;

  constructor(topology: StormTopology, options: LocalRunOptions) {
    const { virtualTime: virtual = true, startTime = virtual ? VIRTUAL_START_MS : Date.now() } = options;
    const startMs = wholeNumber('startTime', startTime instanceof Date ? startTime.getTime() : startTime);
    const seed = wholeNumber('seed', options.seed ?? DEFAULT_SEED);
    const faults = resolveFaults(options.faults);
    const plan = planTopology(topology, options.conf);
    // The commands for a state folder start a run with no schedules, and most of them run no component.
    if (options.schedules !== 'none') requireBindings(plan);
    this.#maxDrainTuples = options.maxDrainTuples ?? Infinity;
    this.recording = options.record ? new Recording() : undefined;
    this.#stalls = new StallWatch(plan.settings.messageTimeoutMs);
    const monitor = (this.#monitor = new RunMonitor(plan, {
      taps: [this.recording, options.tap].filter((tap) => tap !== undefined),
      hooks: options.monitor ?? {},
      onError: (report) => {
        if (report.phase === 'stuck') this.#stalls.note(report.error, this.now(), this.#progress());
        options.onError?.(report);
      },
      write: options.write ?? ((line) => void process.stderr.write(`${line}\n`)),
    }));
    for (const warning of plan.warnings) monitor.warn(warning);

    const scheduler = new Scheduler({
      virtual,
      startMs,
      instant: options.instant,
      hasRealWork: () => this.#realWork?.isAlive() ?? false,
      onHoldUp: (message) => monitor.warn(message),
    });
    const { messageTimeoutMs } = plan.settings;
    const chargeCompute = options.chargeCompute ?? false;
    const cloud = (this.cloud = new Cloud({
      scheduler,
      monitor,
      seed,
      faults,
      chargeCompute,
      assumptions: options.assumptions,
      messageTimeoutMs,
      earlierRuns: options.earlierRuns,
    }));
    this.#inspection = servicePorts(cloud, (_, land) => cloud.meter.unbilled(land));
    const handlers: HandlerFactory = {
      component: (component, ports, plan) =>
        this.#threads?.handlerFor(component, ports) ??
        createComponentHandler({
          topology,
          plan,
          component,
          ports: this.#pacing?.watch(component.id, ports) ?? ports,
        }),
      relay: (ports, plan) => createRelayHandler(plan, ports),
    };
    this.#deployment = new Deployment(plan, cloud, handlers, options);
    this.#rollout = new Rollout(this.#deployment, topology, options.conf);
    this.#realWork = virtual ? RealWork.ifNeededBy(topology) : undefined;
    this.#pacing = virtual ? new PacingWatch(plan, (message) => monitor.warn(message)) : undefined;
    if (options.entry === undefined || plan.settings.workers === 1) return;
    if (monitor.tap)
      monitor.warn('This run watches single tuples, so it uses one thread whatever topology.workers says.');
    else this.#threads = new ThreadPool(cloud, plan, options.entry, options.conf ?? {}, this.#pacing);
  }

  get plan(): Plan {
    return this.#deployment.plan;
  }

  get feeds(): Feeds {
    return this.#deployment.feeds;
  }

  get resources(): MockResources {
    return this.#deployment.resources;
  }

  get stored(): Stored {
    return { plan: this.plan, state: this.#inspection.state, blobs: this.#inspection.blobs };
  }

  now(): number {
    return this.cloud.scheduler.now();
  }

  /** Like `drain`, rejects with the error that shows that a task cannot work. `Infinity` runs until `stop`. */
  async advance(time: number | Duration): Promise<void> {
    const ms = msToWait('advance', time);
    const { scheduler } = this.cloud;
    const endMs = scheduler.now() + ms;
    // The clock must not jump past the end.
    scheduler.at(endMs, () => {});
    await this.until(() => scheduler.now() >= endMs && !(scheduler.virtual && scheduler.hasDueEvent()));
  }

  /** Lets time pass until `isDone`, which is asked between turns. */
  until(isDone: () => boolean): Promise<void> {
    return this.#driving(() =>
      this.cloud.scheduler.until(() => {
        this.#monitor.throwFatal();
        return isDone();
      }),
    );
  }

  drain(): Promise<void> {
    let mostTuples = this.#monitor.spoutTuples + this.#maxDrainTuples;
    this.#stalls.reset();
    const check = (): void => {
      this.#monitor.throwFatal();
      this.#stalls.throwIfStalled(this.now(), () => this.#deployment.isIdle);
      // What was fed has an end, however much it is.
      if (this.feeds.behind) mostTuples = this.#monitor.spoutTuples + this.#maxDrainTuples;
      if (this.#monitor.spoutTuples <= mostTuples) return;
      throw new TopologyError(
        `The spouts have emitted over ${this.#maxDrainTuples.toLocaleString('en-US')} tuples and are not dry. ` +
          'If one never runs dry, replace it through "sources", or use LocalCluster and advance().',
      );
    };
    return this.#driving(() => drain(this.#deployment, check, () => !this.#resumable));
  }

  /**
   * Stops the scheduled spouts from reading, so that a drain ends though they are not dry.
   * If a later run will go on from here, more input will come, so the drain leaves the windows open.
   */
  deactivate({ resumable }: { readonly resumable: boolean }): void {
    this.cloud.state.restore(ACTIVATION_KEY, { active: 0 });
    this.#resumable = resumable;
  }

  /** Sends a message to the component's tasks, and runs until no task has anything to do. */
  deliver(componentId: string, control: Control): Promise<void> {
    const deployment = this.#deployment;
    deployment.sendToTasks(componentOf(this.plan, componentId), control);
    return this.until(() => deployment.isIdle);
  }

  pauseAllBut(componentId: string): void {
    this.#deployment.pauseAllBut(componentId);
  }

  /** Lets time pass until every task of the bolt has set its watermark back. */
  async rewindWatermark(boltId: string, toMs: number, waitMs = REWIND_WAIT_MS): Promise<void> {
    const bolt = await rewindable(this.stored, boltId);
    const giveUpAtMs = this.now() + waitMs;
    // The time tells it from the orders of earlier runs on the same state.
    const id = `${this.now()}-${this.#rewinds++}`;
    this.#deployment.sendToTasks(bolt, { kind: 'rewind', toMs, id });
    for (;;) {
      await this.advance(REWIND_LOOK_MS);
      const left = await tasksAwaiting(this.stored, boltId, id);
      if (!left) return;
      if (this.now() >= giveUpAtMs) throw notRewound(boltId, left, waitMs, "See the bolt's errors.");
    }
  }

  /** Begins a deployment in which the bolt has this many tasks. It goes on, and the promise settles, as time passes. */
  rescale(boltId: string, tasks: number): Promise<void> {
    return this.#rollout.rescale(boltId, tasks, this.#inspection.state);
  }

  /** Brings the state of an earlier run in line with this one's topology, and lets time pass until it has moved. */
  async adoptState(): Promise<void> {
    if (this.#rollout.isStateBehind) await this.during(this.#rollout.catchUp());
    this.#rollout.beginMigrations();
  }

  /** Lets time pass until the promise has settled. Resolves to false if the run was stopped first. */
  async during(work: Promise<unknown>): Promise<boolean> {
    let isOver = false;
    const end = (): void => {
      isOver = true;
      this.cloud.scheduler.poke();
    };
    work.then(end, end);
    await this.until(() => isOver);
    if (isOver) await work;
    return isOver;
  }

  /** Closes the spouts, runs the bolts' `cleanup`, and ends any `advance` or `drain`. The readers go on working. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#deployment.shutdown().finally(async () => {
      this.#realWork?.stop();
      this.#pacing?.stop();
      await this.#threads?.stop();
      this.#monitor.notices.summarise();
    }));
  }

  totals(): TaskTotals[] {
    return this.#monitor.totals();
  }

  errors(): TaskError[] {
    return [...this.#monitor.errors];
  }

  usage(): Usage {
    return this.cloud.meter.usage();
  }

  /** The committed state of one task, or of all. Rejects if several of them hold one key. */
  async state(componentId: string, taskIndex?: number): Promise<Map<unknown, unknown>> {
    return stateIn(await this.taskStates(componentId), componentId, taskIndex);
  }

  async taskStates(componentId: string): Promise<TaskStates> {
    const component = componentOf(this.plan, componentId);
    const clock = new SandboxClock(this.cloud.scheduler);
    const ports = { ...this.#inspection, clock, random: new Dice(DEFAULT_SEED), monitor: this.#monitor };
    return Promise.all(taskIndexesOf(component).map((index) => readTaskState(ports, component, index)));
  }

  /** Oldest first. */
  async deadLetters(): Promise<DecodedDeadLetter[]> {
    const letters = [];
    for (const { id, body } of [...this.cloud.queues.peek(DEAD_LETTER_QUEUE)]) {
      const letter = this.#decodedLetters.get(id) ?? (await decodeDeadLetter(body, this.#inspection.blobs));
      this.#decodedLetters.set(id, letter);
      letters.push(letter);
    }
    return letters;
  }

  /** An event source acks the same records at each delivery, so its backlog stands in for its acks. */
  #progress(): string {
    const counts = this.totals().map(({ component, acked, failed }) => {
      const plan = componentOf(this.plan, component);
      return plan.kind === 'bolt' ? failed : isEventSpout(plan) ? this.feeds.backlogOf(component) : acked;
    });
    return counts.join();
  }

  async #driving(work: () => Promise<void>): Promise<void> {
    if (this.#stopping) throw new TopologyError('This topology has been killed. Submit it again to run it.');
    this.#monitor.listeners++;
    try {
      await work();
    } finally {
      this.#monitor.listeners--;
    }
  }
}
