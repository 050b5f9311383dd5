// One Lambda execution environment: a handler with ports of its own, running one invocation at a time.
// Once it is killed, its ports never answer again.
import type { Handler } from '../../../functions/runtime/handler.js';
import type { ErrorPhase, Ports, TaskRef } from '../../../functions/runtime/ports.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { decodeControl } from '../../../shared/wire/control.js';
import type { Cloud } from '../cloud.js';
import { InjectedFault } from '../faults/faults.js';
import type { Sparing } from '../faults/message-faults.js';
import type { Mishap } from '../faults/mishap.js';
import { drawLatencyMs } from '../latency.js';
import { SandboxClock } from '../time/sandbox-clock.js';
import { isGuest } from './guest.js';
import { servicePorts, type Carrier, type SendHook } from './service-ports.js';
import { silenceableMonitor } from './silenceable-monitor.js';
import type { Metered } from '../prices.js';

/** A zombie wakes within this long of its timeout, so that it meets its retry. */
const ZOMBIE_WAKE_MS = 80;

export interface FunctionSpec {
  readonly id: string;
  readonly memoryMb: number;
  readonly timeoutMs: number;
  readonly onCycle: boolean;
  /** Say so when recycling drops an instance whose fields have changed. */
  readonly watchFields: boolean;
  /** Only the tasks of one executor share environments. Without it, all do. */
  readonly executorOf?: (taskIndex: number) => number;
  readonly createHandler: (ports: Ports) => Handler;
}

export interface Call<T> {
  readonly task: TaskRef;
  readonly sparing: Sparing;
  readonly run: (handler: Handler, deadlineMs: number) => Promise<T>;
}

export type Outcome<T> =
  { readonly kind: 'returned'; readonly value: T } | { readonly kind: 'threw' | 'killed' };

interface Invocation extends Pick<Call<unknown>, 'task' | 'sparing'> {
  readonly deadlineMs: number;
  readonly end: (outcome: Outcome<never>) => void;
  ended: boolean;
  mishap: Mishap | undefined;
  struck?: Mishap['kind'];
  /** Latency that a real clock does not wait out, but that is billed. */
  unwaitedMs: number;
}

export class Sandbox {
  /** Made by the first invocation. */
  handler: Handler | undefined;
  /** How many request boundaries the latest invocation has passed. */
  boundaries = 0;
  readonly spec: FunctionSpec;
  readonly #cloud: Cloud;
  readonly #clock: SandboxClock;
  readonly #ports: Ports;
  #invocation: Invocation | undefined;
  #killedAtMs = Infinity;
  #retired = false;
  #endShutdown: (() => void) | undefined;

  constructor(cloud: Cloud, spec: FunctionSpec) {
    const { clockSkewMs } = cloud.faults;
    this.#cloud = cloud;
    this.spec = spec;
    this.#clock = new SandboxClock(cloud.scheduler, {
      componentId: spec.id,
      skewMs: cloud.dice.between(-clockSkewMs, clockSkewMs),
      vcpus: cloud.chargeCompute ? Math.min(1, spec.memoryMb / AWS_LIMITS.lambda.memoryMbPerVcpu) : undefined,
    });
    this.#ports = {
      ...servicePorts(cloud, this.#carry, this.#onSend),
      clock: this.#clock,
      random: cloud.newDice(),
      monitor: silenceableMonitor(
        cloud.monitor,
        () => this.isAlive,
        () => this.#retired,
      ),
    };
  }

  get isAlive(): boolean {
    return this.#killedAtMs === Infinity;
  }

  /** Loading the code is billed, but does not count towards the first invocation's timeout. */
  startCold(durationMs: number): Promise<void> {
    const { scheduler } = this.#cloud;
    this.#billTime(durationMs);
    return new Promise((resolve) => scheduler.at(scheduler.now() + durationMs, resolve));
  }

  /** After 'killed', the sandbox is still alive only if it is a zombie. */
  invoke<T>({ task, sparing, run }: Call<T>, mishap?: Mishap): Promise<Outcome<T>> {
    const { scheduler, monitor } = this.#cloud;
    return new Promise((resolve) => {
      const startMs = scheduler.now();
      const deadlineMs = startMs + this.spec.timeoutMs;
      const timeout = scheduler.at(deadlineMs, () => this.#timeOut(invocation));
      const end = (outcome: Outcome<T>): void => {
        if (invocation.ended) return this.kill();
        invocation.ended = true;
        scheduler.cancel(timeout);
        this.#charge('lambdaInvocation', 1);
        this.#billTime(scheduler.now() - startMs + invocation.unwaitedMs);
        resolve(outcome);
      };
      const invocation: Invocation = { task, sparing, deadlineMs, end, ended: false, mishap, unwaitedMs: 0 };
      const finish = (outcome: Outcome<T>): void => {
        if (invocation.mishap && this.isAlive) this.#strike(invocation, invocation.mishap);
        this.#clock.dropHolds();
        scheduler.at(this.#clock.trueNow(), () => this.isAlive && end(outcome));
      };
      this.#invocation = invocation;
      this.boundaries = 0;
      this.#clock.beginTurn();
      this.#start(task, run, deadlineMs).then(
        (value) => finish({ kind: 'returned', value }),
        (error: unknown) => {
          if (this.isAlive) monitor.error(task, 'engine', error);
          finish({ kind: 'threw' });
        },
      );
    });
  }

  /** Lets the user's instances clean up. That may take real time, like any of their code. */
  async shutdown(): Promise<void> {
    if (!this.isAlive || !this.#invocation) return;
    this.#invocation.mishap = undefined;
    const release = this.#clock.awaitUser('promise');
    try {
      const killed = new Promise<void>((resolve) => (this.#endShutdown = resolve));
      await Promise.race([this.handler?.shutdown(), killed]);
    } catch (error) {
      this.#cloud.monitor.error(this.#invocation.task, 'engine', error);
    }
    release();
    this.retire();
  }

  /** An end that is no fault. */
  retire(): void {
    this.#retired ||= this.isAlive && this.#invocation?.ended === true;
    this.kill();
  }

  kill(atMs = this.#cloud.scheduler.now()): void {
    this.#killedAtMs = Math.min(this.#killedAtMs, atMs);
    this.#clock.stop();
    this.#endShutdown?.();
    if (isGuest(this.handler)) this.handler.moveOut();
  }

  async #start<T>(task: TaskRef, run: Call<T>['run'], deadlineMs: number): Promise<T> {
    this.handler ??= this.#createHandler(task);
    return run(this.handler, this.#clock.reading(deadlineMs));
  }

  #createHandler(task: TaskRef): Handler {
    const handler = this.spec.createHandler(this.#ports);
    if (!isGuest(handler)) return handler;
    handler.moveIn({
      task,
      reached: (readingMs) => this.#clock.catchUp(readingMs),
      crash: (phase, error) => this.#crash(phase, error),
    });
    return handler;
  }

  #crash(phase: ErrorPhase, error: unknown): boolean {
    const { task, ended, end } = this.#invocation!;
    this.kill(this.#clock.trueNow());
    if (ended) return false;
    this.#cloud.monitor.error(task, phase, error);
    end({ kind: 'killed' });
    return true;
  }

  #timeOut({ task, struck, deadlineMs, end }: Invocation): void {
    const { timeoutMs } = this.spec;
    if (!struck && this.isAlive) {
      this.#cloud.monitor.error(
        task,
        'engine',
        new Error(`The function timed out after ${timeoutMs / 1000} s.`),
      );
    }
    if (struck === 'zombie') this.#cloud.scheduler.at(deadlineMs + timeoutMs, () => this.kill());
    else this.kill();
    end({ kind: 'killed' });
  }

  #billTime(durationMs: number): void {
    this.#charge('lambdaGbSecond', (Math.max(1, durationMs) / 1000) * (this.spec.memoryMb / 1024));
  }

  #charge(item: Metered, count: number): void {
    const { meter } = this.#cloud;
    meter.billTo(this.spec.id, () => meter.charge(item, count));
  }

  #strike(invocation: Invocation, { kind }: Mishap): void {
    const { scheduler, dice } = this.#cloud;
    invocation.mishap = undefined;
    invocation.struck = kind;
    if (kind === 'zombie')
      return this.#clock.stallUntil(invocation.deadlineMs + dice.between(1, ZOMBIE_WAKE_MS));
    const atMs = this.#clock.trueNow();
    this.kill(atMs);
    if (kind === 'crash') scheduler.at(atMs, () => invocation.end({ kind: 'killed' }));
  }

  /** False if the sandbox does not live to the other side. */
  #crossBoundary(invocation: Invocation): boolean {
    if (!this.isAlive) return false;
    const boundary = this.boundaries++;
    if (boundary === invocation.mishap?.atBoundary) this.#strike(invocation, invocation.mishap);
    return this.isAlive;
  }

  /** A request lands halfway through its latency, even if its sender has died since. */
  readonly #carry: Carrier = (service, land) =>
    new Promise((resolve) => {
      const { scheduler, dice } = this.#cloud;
      const invocation = this.#invocation!;
      if (!this.#crossBoundary(invocation)) return;
      const sentAtMs = this.#clock.trueNow();
      const latencyMs = drawLatencyMs(service, dice);
      const waitMs = scheduler.waitsOutLatency ? latencyMs : 0;
      const unwaitedMs = invocation.unwaitedMs + latencyMs - waitMs;
      scheduler.at(sentAtMs + waitMs / 2, () => {
        if (sentAtMs > this.#killedAtMs) return;
        const reply = this.#land(land);
        // A dead sandbox never looks at its reply.
        reply.catch(() => {});
        scheduler.at(sentAtMs + waitMs, () => {
          if (!this.#crossBoundary(invocation)) return;
          invocation.unwaitedMs = Math.max(invocation.unwaitedMs, unwaitedMs);
          this.#clock.beginTurn();
          resolve(reply);
        });
      });
    });

  #land<T>(land: () => Promise<T>): Promise<T> {
    const { dice, faults, meter } = this.#cloud;
    if (dice.chance(faults.throttle)) return Promise.reject(new InjectedFault('The request was throttled.'));
    const reply = meter.billTo(this.spec.id, land);
    if (!dice.chance(faults.lostReply)) return reply;
    return reply.then(() => Promise.reject(new InjectedFault('The reply to a request was lost.')));
  }

  readonly #onSend: SendHook = (messages, land) => {
    const { task, sparing } = this.#invocation!;
    if (messages.some(({ body }) => !decodeControl(body))) this.#cloud.monitor.sentTuples(task);
    return this.#cloud.messageFaults.sending(sparing, land);
  };
}
