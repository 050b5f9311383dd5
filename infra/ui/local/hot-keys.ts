// Finds each task's most frequent grouping keys in bounded memory, by the summary of Misra and Gries.
import type { TaskRef } from '../../../functions/runtime/ports.js';
import type { Tuple } from '../../../shared/model/tuple.js';
import type { InputPlan, Plan } from '../../../shared/plan/plan.js';
import { detach, mapKeyOf, valueOfMapKey, type MapKey } from '../../../shared/wire/keys.js';
import { groupsByUserFields } from '../../common/labels.js';
import type { HotKey } from '../snapshot.js';
import { valuesText } from '../text.js';

/** How many keys a task counts at once. A share is then too low by at most 1 / COUNTERS. */
const COUNTERS = 500;
/** After so many of a task's tuples, one in `SAMPLE_WEIGHT` is counted. */
const COUNTED_WHOLLY = 20_000;
const SAMPLE_WEIGHT = 16;
const KEYS_SHOWN = 5;
const LEAST_SHARE = 0.01;

class KeyCounts {
  readonly #counts = new Map<MapKey, number>();
  #total = 0;

  /** How many tuples the next one stands for: 0 if it is not in the sample. */
  nextWeight(): number {
    if (this.#total < COUNTED_WHOLLY) return 1;
    return Math.random() * SAMPLE_WEIGHT < 1 ? SAMPLE_WEIGHT : 0;
  }

  add(key: MapKey, weight: number): void {
    const counts = this.#counts;
    const count = counts.get(key);
    this.#total += weight;
    if (count !== undefined) counts.set(key, count + weight);
    else if (counts.size < COUNTERS) counts.set(typeof key === 'string' ? detach(key) : key, weight);
    else
      for (const [other, itsCount] of counts)
        if (itsCount <= weight) counts.delete(other);
        else counts.set(other, itsCount - weight);
  }

  top(): HotKey[] {
    return [...this.#counts]
      .filter(([, count]) => count >= LEAST_SHARE * this.#total)
      .sort(([, left], [, right]) => right - left)
      .slice(0, KEYS_SHOWN)
      .map(([key, count]) => ({ key: valuesText(valueOfMapKey(key)), share: count / this.#total }));
  }
}

export class HotKeys {
  /** By bolt: its inputs that are grouped by fields, and the counts of each of its tasks. */
  readonly #bolts = new Map<string, { readonly inputs: readonly InputPlan[]; readonly tasks: KeyCounts[] }>();

  constructor({ components }: Plan) {
    for (const { id, inputs } of components)
      this.#bolts.set(id, { inputs: inputs.filter(groupsByUserFields), tasks: [] });
  }

  add({ component, taskIndex }: TaskRef, tuple: Tuple): void {
    const { inputs, tasks } = this.#bolts.get(component)!;
    if (inputs.length === 0) return;
    const counts = (tasks[taskIndex] ??= new KeyCounts());
    const weight = counts.nextWeight();
    if (weight === 0) return;
    const fields = inputs.find(
      ({ source, stream }) => source === tuple.getSourceComponent() && stream === tuple.getSourceStreamId(),
    )?.fields;
    if (!fields) return;
    const key = fields.length === 1 ? tuple.get(fields[0]!) : fields.map((field) => tuple.get(field));
    counts.add(mapKeyOf(key), weight);
  }

  /** Undefined for a task that has had no tuple, or has no fields grouping. */
  of({ component, taskIndex }: TaskRef): HotKey[] | undefined {
    return this.#bolts.get(component)?.tasks[taskIndex]?.top();
  }
}
