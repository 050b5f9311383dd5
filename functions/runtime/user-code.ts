// The engine's side of calling code that it did not write.
import { TopologyError } from '../../shared/base/errors.js';
import { isThenable } from '../../shared/base/thenable.js';
import type { LogLevel, TopologyContext } from '../../shared/model/context.js';
import type { Timers } from '../../shared/model/state.js';
import { createTaskContext } from '../../shared/plan/task-context.js';
import type { Environment } from './handler.js';
import type { Clock, TaskRef } from './ports.js';

/** Waits for what a user's method returned, and tells the clock that the wait is a real one. */
export async function settle(clock: Clock, result: unknown): Promise<void> {
  if (!isThenable(result)) return;
  const release = clock.awaitUser('promise');
  try {
    await result;
  } finally {
    release();
  }
}

/** Anything can be thrown, even an object that cannot be made a string. */
export function describeError(error: unknown): string {
  try {
    if (typeof error !== 'object' || error === null || 'message' in error) return String(error);
    return JSON.stringify(error);
  } catch {
    return 'a value that cannot be shown';
  }
}

export type EventTimeServices = Pick<TopologyContext, 'eventTimers' | 'watermark'>;

/** `eventTime` is asked at each use, as a context outlives the step that serves it. */
export function contextFor(
  { plan, component, ports }: Environment,
  task: TaskRef,
  timers: Timers,
  signal: () => AbortSignal,
  eventTime?: () => EventTimeServices | undefined,
): TopologyContext {
  const { clock, monitor } = ports;
  const at = (level: LogLevel) => (message: string, details?: unknown) =>
    monitor.log(task, level, message, details);
  const inEventTime = (): EventTimeServices => {
    const services = eventTime?.();
    if (services) return services;
    throw new TopologyError(
      `"${component.id}" uses context.watermark() or context.eventTimers, which need a bolt with initState ` +
        "and no windows that is wired with its timestamp, as in setBolt(...).eventTime('at').",
    );
  };
  return createTaskContext(plan, component, task.taskIndex, {
    now: () => clock.now(),
    sleep: (ms) => clock.userSleep(ms),
    log: { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') },
    metric: (name, value) => monitor.metric(task, name, value),
    timers,
    eventTimers: {
      set: (key, atMs) => inEventTime().eventTimers.set(key, atMs),
      delete: (key) => inEventTime().eventTimers.delete(key),
    },
    watermark: () => inEventTime().watermark(),
    signal,
    locate: (name) => ports.resources.locate(name),
  });
}
