import type { Monitor, Ports, Table } from '../../../functions/runtime/ports.js';
import type { Calls } from './calls.js';
import { toPortable } from './portable.js';
import type { Report, ServiceName } from './protocol.js';

/** The ports that a handler on a worker reaches through the main thread. */
export function threadPorts(calls: Calls, report: (report: Report) => void): Omit<Ports, 'clock' | 'random'> {
  const remote =
    (service: ServiceName, method: string) =>
    <T>(...args: unknown[]): Promise<T> =>
      calls.make<T>((call) => report({ type: 'request', call, service, method, args }));
  const table = (name: ServiceName): Table => ({
    create: remote(name, 'create'),
    update: remote(name, 'update'),
    get: remote(name, 'get'),
    query: remote(name, 'query'),
    delete: remote(name, 'delete'),
  });
  // User code may pass anything, and what cannot be cloned would end the thread.
  const monitor: Monitor = {
    log: (task, level, message, details) =>
      report({ type: 'log', task, level, message: String(message), details: toPortable(details) }),
    error: (task, phase, error) => report({ type: 'error', task, phase, error: toPortable(error) }),
    metric: (task, name, value) => report({ type: 'metric', task, name: String(name), value: Number(value) }),
    activity: (task, activity) => report({ type: 'activity', task, activity }),
  };
  return {
    queues: { send: remote('queues', 'send'), release: remote('queues', 'release') },
    acker: table('acker'),
    state: table('state'),
    blobs: { put: remote('blobs', 'put'), get: remote('blobs', 'get'), delete: remote('blobs', 'delete') },
    monitor,
    // A component that names a resource stays on the main thread.
    resources: { locate: () => undefined, mock: () => undefined },
  };
}
