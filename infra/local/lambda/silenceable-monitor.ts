import type { Monitor } from '../../../functions/ports.js';

/** Code in a killed environment may run on for a while here, but on AWS nobody would hear from it. */
export function silenceableMonitor(monitor: Monitor, isAlive: () => boolean): Monitor {
  const { tap } = monitor;
  return {
    log: (task, level, message, details) => void (isAlive() && monitor.log(task, level, message, details)),
    error: (task, phase, error) => void (isAlive() && monitor.error(task, phase, error)),
    metric: (task, name, value) => void (isAlive() && monitor.metric(task, name, value)),
    activity: (task, activity) => void (isAlive() && monitor.activity(task, activity)),
    tap: tap && {
      emitted: (task, tuple, parents) => void (isAlive() && tap.emitted(task, tuple, parents)),
      acked: (task, messageId) => void (isAlive() && tap.acked(task, messageId)),
      failed: (task, messageId, reason) => void (isAlive() && tap.failed(task, messageId, reason)),
    },
  };
}
