import { TopologyError } from '../../../shared/base/errors.js';
import type { TopologyContext } from '../../../shared/model/context.js';
import type { Resource } from '../../../shared/model/resource.js';
import { internalsOf } from '../../runtime/internals.js';
import type { Mock } from './targets.js';

/** The mock if there is one. Otherwise `onAws` imports its client, so no other function loads that. */
export function reach<Target, Shape>(
  context: TopologyContext,
  { name }: Resource,
  shape: Shape,
  onAws: (location: string) => Promise<Target>,
): Target | Promise<Target> {
  const { resources } = internalsOf(context);
  const mock = resources.mock(name) as Mock<Target, Shape> | undefined;
  if (mock) return mock.connect(context, shape);
  const location = resources.locate(name);
  if (location !== undefined) return onAws(location);
  throw new TopologyError(`Nothing is bound to the resource "${name}". Add it to the construct's resources.`);
}
