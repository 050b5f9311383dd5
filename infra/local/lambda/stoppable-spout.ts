import type { Clock } from '../../../functions/runtime/ports.js';
import type { UserSpout } from '../../../functions/spout/task.js';
import { isThenable } from '../../../shared/base/thenable.js';

/** How long a stop waits for the method that is under way. */
const PATIENCE_MS = 1000;

type Stage = 'closed' | 'open' | 'active';
type Method = (...args: unknown[]) => unknown;

/** Each method, and the stage that it leads to. */
const METHODS: Record<keyof UserSpout, Stage | undefined> = {
  open: 'open',
  initState: undefined,
  activate: 'active',
  nextTuple: undefined,
  ack: undefined,
  fail: undefined,
  deactivate: 'open',
  close: 'closed',
};

/** Stands between the engine and a spout, so that a run can be cut short without two methods overlapping. */
export class StoppableSpout {
  /** What the engine calls. */
  readonly face: UserSpout;
  readonly #spout: UserSpout;
  readonly #clock: Clock;
  #stage: Stage = 'closed';
  #underWay: Promise<unknown> | undefined;
  #stopped = false;

  constructor(spout: UserSpout, clock: Clock) {
    this.#spout = spout;
    this.#clock = clock;
    // The engine looks at whether `ack` and `fail` exist.
    const names = (Object.keys(METHODS) as (keyof UserSpout)[]).filter(
      (name) => METHODS[name] !== undefined || spout[name] !== undefined,
    );
    const methods = names.map((name) => [name, (...args: unknown[]) => this.#call(name, args)]);
    this.face = spout.deactivate || spout.close ? (Object.fromEntries(methods) as UserSpout) : spout;
  }

  /** Calls what is still owed of `deactivate` and `close`, unless another method will not end. */
  async stop(): Promise<void> {
    this.#stopped = true;
    if (this.#underWay) await Promise.race([this.#underWay, this.#clock.sleep(PATIENCE_MS)]);
    if (this.#underWay) return;
    try {
      if (this.#stage === 'active') await this.#spout.deactivate?.();
    } finally {
      if (this.#stage !== 'closed') await this.#spout.close?.();
    }
  }

  #call(name: keyof UserSpout, args: unknown[]): unknown {
    if (this.#stopped) return new Promise(() => {});
    const ended = (succeeded: boolean): void => {
      this.#underWay = undefined;
      if (succeeded || name !== 'open') this.#stage = METHODS[name] ?? this.#stage;
    };
    try {
      const result = (this.#spout as Partial<Record<keyof UserSpout, Method>>)[name]?.(...args);
      if (!isThenable(result)) {
        ended(true);
        return result;
      }
      const promise = Promise.resolve(result);
      this.#underWay = promise.then(
        () => ended(true),
        () => ended(false),
      );
      return promise;
    } catch (error) {
      ended(false);
      throw error;
    }
  }
}
