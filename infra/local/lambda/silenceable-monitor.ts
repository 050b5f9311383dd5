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
  const { tap } = monitor;
  return {
    log: (task, level, message, details) => void (isAlive() && monitor.log(task, level, message, details)),
    error: (task, phase, error) => void ((isAlive() || isRetired()) && monitor.error(task, phase, error)),
    metric: (task, name, value) => void (isAlive() && monitor.metric(task, name, value)),
    activity: (task, activity) => void (isAlive() && monitor.activity(task, activity)),
    tap: tap && {
      follows: tap.follows?.bind(tap),
      emitted: (task, tuple, parents) => void (isAlive() && tap.emitted(task, tuple, parents)),
      acked: (task, messageId) => void (isAlive() && tap.acked(task, messageId)),
      failed: (task, messageId, reason) => void (isAlive() && tap.failed(task, messageId, reason)),
    },
  };
}
