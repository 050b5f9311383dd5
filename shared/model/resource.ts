import { TopologyError } from '../base/errors.js';

const RESOURCE: unique symbol = Symbol.for('stormless.resource');

/** A table, queue, stream or bucket, known to the topology by a name of its own choosing. */
export interface Resource {
  readonly [RESOURCE]: true;
  readonly name: string;
}

/** Names something outside the topology. The construct's `resources` binds the name; local mode mocks it. */
export function resource(name: string): Resource {
  if (typeof name !== 'string' || name === '') {
    throw new TopologyError(`resource() needs a name, as in resource('bills').`);
  }
  return { [RESOURCE]: true, name };
}

export function isResource(value: unknown): value is Resource {
  return typeof value === 'object' && value !== null && RESOURCE in value;
}
