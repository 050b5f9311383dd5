/** A virtual clock that user code keeps at real speed for this long looks like a hang. */
export const HOLD_UP_MS = 2000;

/** An execution environment whose engine waits for user code. */
export interface Holder {
  readonly componentId: string;
}

export type Holders = Readonly<Record<'promise' | 'callbacks', Set<Holder>>>;

function namesOf(holders: Set<Holder>): string {
  return [...new Set([...holders].map(({ componentId }) => `"${componentId}"`))].sort().join(', ');
}

export function describeHoldUp({ promise, callbacks }: Holders): string {
  const cause =
    promise.size > 0
      ? `a promise from a method of ${namesOf(promise)}. To wait on the run's clock, use context.sleep`
      : `${namesOf(callbacks)} to ack or fail its tuples, since a real timer or I/O may still call back`;
  return `The virtual clock is running at real speed while it waits for ${cause}.`;
}
