import { TopologyError } from '../../shared/base/errors.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { shapeConflict, stateShapeOf, type StateShape } from '../../shared/plan/state-shape.js';
import { requireKnownVersion } from '../../shared/wire/bytes.js';
import type { Item, Key, Table } from '../runtime/ports.js';

const SHAPE_VERSION = 1;

export function shapeKey(componentId: string): Key {
  return { partition: `${componentKey(componentId)}/shape`, sort: 0 };
}

export function readShape(item: Item): StateShape {
  requireKnownVersion('The record of how a state is partitioned', item.v, SHAPE_VERSION);
  return JSON.parse(item.shape as string) as StateShape;
}

/** Records how the component is partitioned the first time, and refuses to run under any other shape. */
export async function guardShape(table: Table, component: ComponentPlan): Promise<void> {
  const key = shapeKey(component.id);
  const shape = stateShapeOf(component);
  const text = JSON.stringify(shape);
  let [item] = await table.get([key]);
  if (!item && (await table.create(key, { v: SHAPE_VERSION, shape: text })) === 'taken')
    [item] = await table.get([key]);
  if (!item) return;
  const conflict = shapeConflict(component.id, readShape(item), shape);
  if (conflict) throw new TopologyError(conflict);
  if (item.shape !== text) await table.update(key, { set: { shape: text } });
}
