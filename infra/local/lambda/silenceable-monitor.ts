import type { Monitor } from '../../../functions/runtime/ports.js';

/**
 * Code in a killed environment may run on for a while here, but on AWS nobody would hear from it.
 * One that was retired while idle still reports errors: what runs on there is work that nobody awaited.
 */
export function silenceableMonitor(
  monitor: Monitor,
  isAlive: () => boolean,
  isRetired: () => boolean,
): Monitor {
  const whileAlive =
    <A extends unknown[]>(call: (...given: A) => void) =>
    (...given: A): void =>
      void (isAlive() && call(...given));
  const { tap } = monitor;
  return {
    log: whileAlive(monitor.log.bind(monitor)),
    error: (task, phase, error) => void ((isAlive() || isRetired()) && monitor.error(task, phase, error)),
    metric: whileAlive(monitor.metric.bind(monitor)),
    activity: whileAlive(monitor.activity.bind(monitor)),
    tap: tap && {
      follows: tap.follows?.bind(tap),
      emitted: tap.emitted && whileAlive(tap.emitted.bind(tap)),
      acked: tap.acked && whileAlive(tap.acked.bind(tap)),
      failed: tap.failed && whileAlive(tap.failed.bind(tap)),
      executing: tap.executing && whileAlive(tap.executing.bind(tap)),
      traced: tap.traced && whileAlive(tap.traced.bind(tap)),
    },
  };
}
