import { DEFAULT_STREAM } from '../../shared/model/tuple.js';
import { Emission } from '../../shared/wire/emission.js';
import { setFromMessageId, setRandom } from '../../shared/wire/lineage.js';
import { NO_TARGETS, type Route, type Targets } from '../emit/route.js';
import type { Routes } from '../emit/routes.js';
import type { Environment } from '../runtime/handler.js';
import type { TaskRef } from '../runtime/ports.js';
import type { SpoutBuffer } from './buffer.js';

export class SpoutCollector {
  readonly #environment: Environment;
  readonly #task: TaskRef;
  readonly #routes: Routes;
  readonly #buffer: SpoutBuffer;
  #warnedOfIds = false;

  constructor(environment: Environment, task: TaskRef, routes: Routes, buffer: SpoutBuffer) {
    this.#environment = environment;
    this.#task = task;
    this.#routes = routes;
    this.#buffer = buffer;
  }

  emit(first: unknown, second?: unknown, third?: unknown): readonly number[] {
    const named = typeof first === 'string';
    const route = this.#routes.get(named ? first : DEFAULT_STREAM);
    return this.#emit(route, undefined, named ? second : first, named ? third : second);
  }

  emitDirect(taskId: unknown, first: unknown, second?: unknown, third?: unknown): readonly number[] {
    const named = typeof first === 'string';
    const route = this.#routes.get(named ? first : DEFAULT_STREAM);
    return this.#emit(route, route.chooseDirect(taskId), named ? second : first, named ? third : second);
  }

  reportError(error: unknown): void {
    this.#environment.ports.monitor.error(this.#task, 'reported', error);
  }

  /** A batch leaves when `nextTuple` has returned, together with the state that goes with it. */
  flush(): Promise<void> {
    return Promise.resolve();
  }

  #emit(route: Route, direct: Targets | undefined, given: unknown, messageId: unknown): readonly number[] {
    const buffer = this.#buffer;
    if (!buffer.open) return this.#late();
    const values = route.row.freeze(given);
    const tracked = messageId !== undefined && messageId !== null;
    const emission = new Emission(
      route.stream,
      values,
      tracked,
      tracked ? messageId : undefined,
      direct?.channels[0]?.address,
    );
    if (!tracked || !identify(emission, messageId)) this.#identifyAtRandom(emission, route);
    const targets = direct ?? route.choose(values, emission, 0);
    emission.targets = targets;
    buffer.emissions.push(emission);
    buffer.sizeBytes += route.row.sizeBytes;
    buffer.counts.add(route);
    if (tracked && this.#environment.plan.settings.acking) buffer.tracked++;
    if (route.observed)
      route.observe(values, emission, 0, targets, { anchorIds: [], messageId: emission.messageId });
    return targets.taskIds;
  }

  #identifyAtRandom(emission: Emission, route: Route): void {
    const { random, monitor } = this.#environment.ports;
    setRandom(emission, random);
    if (!route.needsStableIds || this.#warnedOfIds) return;
    this.#warnedOfIds = true;
    monitor.log(
      this.#task,
      'warn',
      `Spout "${this.#task.component}" emits with no message id, or with one that a tuple could not hold, towards ` +
        'a bolt that tells replays by their ids. A tuple that it emits again will count again.',
    );
  }

  #late(): readonly number[] {
    const message = `Spout "${this.#task.component}" emitted after its run had ended, so the tuple was not sent. Emit from nextTuple.`;
    this.#environment.ports.monitor.error(this.#task, 'execute', new Error(message));
    return NO_TARGETS.taskIds;
  }
}

/** False for a message id that is not a value, which Storm allows. */
function identify(emission: Emission, messageId: unknown): boolean {
  try {
    setFromMessageId(emission, messageId);
    return true;
  } catch {
    return false;
  }
}
