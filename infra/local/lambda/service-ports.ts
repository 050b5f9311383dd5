import type { Key, OutgoingMessage, Ports, Table } from '../../../functions/runtime/ports.js';
import type { Cloud } from '../cloud.js';

export type Service = 'sqs' | 'dynamodb' | 's3';
export type ServicePorts = Pick<Ports, 'queues' | 'acker' | 'state' | 'blobs' | 'resources'>;

/** Carries a request to a mock and its answer back. */
export type Carrier = <T>(service: Service, land: () => Promise<T>) => Promise<T>;
/** Wraps the landing of the messages that a send accepts. */
export type SendHook = <T>(messages: readonly OutgoingMessage[], land: () => T) => T;

function tablePort(table: Table, carry: Carrier, beforeUse?: (key: Key) => void): Table {
  const use = <T>(keys: readonly Key[], land: () => Promise<T>): Promise<T> =>
    carry('dynamodb', () => {
      if (beforeUse) for (const key of keys) beforeUse(key);
      return land();
    });
  return {
    create: (key, item) => use([], () => table.create(key, item)),
    update: (key, update) => use([key], () => table.update(key, update)),
    get: (keys) => use(keys, () => table.get(keys)),
    query: (query) => use([], () => table.query(query)),
    delete: (key) => use([], () => table.delete(key)),
  };
}

/** The mocks as one caller reaches them. */
export function servicePorts(
  cloud: Cloud,
  carry: Carrier,
  onSend: SendHook = (_, land) => land(),
): ServicePorts {
  const { queues, blobs, dice, faults } = cloud;

  async function send(queue: string, messages: readonly OutgoingMessage[]): Promise<number[]> {
    const rejected = [...messages.keys()].filter(() => dice.chance(faults.partialSend));
    const accepted = messages.filter((_, index) => !rejected.includes(index));
    if (accepted.length > 0 || rejected.length === 0)
      await onSend(accepted, () => queues.send(queue, accepted));
    return rejected;
  }

  return {
    queues: {
      send: (queue, messages) => carry('sqs', () => send(queue, messages)),
      release: (queue, receipts) => carry('sqs', () => queues.release(queue, receipts)),
    },
    acker: tablePort(cloud.acker, carry, (key) => {
      if (dice.chance(faults.expire)) cloud.acker.expire(key);
    }),
    state: tablePort(cloud.state, carry),
    blobs: {
      put: (key, bytes) => carry('s3', () => blobs.put(key, bytes)),
      get: (key) => carry('s3', () => blobs.get(key)),
      delete: (key) => carry('s3', () => blobs.delete(key)),
    },
    resources: { locate: () => undefined, mock: (name) => cloud.resources.get(name) },
  };
}
