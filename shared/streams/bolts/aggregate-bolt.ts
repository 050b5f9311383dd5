import type { MapState, SetState } from '../../model/state.js';
import { isTick, type AnyTuple, type Row, type Tuple } from '../../model/tuple.js';
import type { MapKey } from '../../wire/keys.js';
import { freeze, thaw } from '../../wire/values.js';
import { newMembers, type Members } from '../rows/aggregators.js';
import { ownKey, partKey, type Keys } from '../rows/keys.js';
import type { Sums } from '../rows/sums.js';
import { newerOf, PREVIOUS, REVISION, ROW_ID, type Newest } from '../rows/updates.js';
import { FieldCheck } from './field-check.js';
import { KeyedBolt } from './keyed-bolt.js';

interface Group {
  readonly key: unknown;
  /** Stored as it is, with the revision among the sums. */
  sums: Row;
  hasChanged: boolean;
  /** Below a table: its sums must be counted anew from its rows, before they are saved. */
  needsRecount: boolean;
  /** A deployment has added an aggregate since it was stored. */
  readonly hasNewSums: boolean;
  members?: Members[];
  /** Below a table: the newest of each of its rows. */
  rows?: MapState<unknown, Newest>;
}

/** What a pass has done to one key. */
interface Change {
  /** The last that changed it. */
  tuple: Tuple;
  readonly previous: Row | undefined;
}

/** Keeps running aggregates, and emits each key that a pass has changed once, at its end. */
export class AggregateBolt extends KeyedBolt<Group> {
  readonly #keys: Keys;
  readonly #sums: Sums;
  readonly #fields: FieldCheck;
  readonly #showsPrevious: boolean;
  readonly #changes = new Map<MapKey, Change>();

  constructor(keys: Keys, sums: Sums, showsPrevious: boolean) {
    super();
    this.#keys = keys;
    this.#sums = sums;
    this.#fields = new FieldCheck({ key: keys.fields, optional: sums.fields });
    this.#showsPrevious = showsPrevious;
  }

  execute(tuple: Tuple): void {
    if (isTick(tuple)) return;
    const row = tuple.record;
    this.#fields.see(row, this.context);
    const id = this.#keys.idOf(row);
    const group = this.entryOf(this.#keys, row, id);
    const change = this.#changes.get(id);
    const revision = group.sums[REVISION];
    let previous: Row | undefined;
    this.change(group, () => {
      if (this.#showsPrevious && !change && revision !== undefined)
        previous = thaw(freeze(this.#resultOf(group))) as Row;
      const hasChanged =
        ROW_ID in row ? this.#replace(group, row) : this.#sums.add(group.sums, row, this.#membersOf(group));
      if (!hasChanged && revision !== undefined) return;
      group.sums[REVISION] = ((revision as number | undefined) ?? -1) + 1;
      group.hasChanged = true;
    });
    if (group.sums[REVISION] === revision) return;
    if (change) change.tuple = tuple;
    else this.#changes.set(id, { tuple, previous });
  }

  protected load(key: unknown): Group {
    const stored = this.state.get(ownKey(key)) as Row | undefined;
    const hasNewSums = stored !== undefined && !this.#sums.names.every((name) => Object.hasOwn(stored, name));
    return { key, sums: this.#sums.complete(stored), hasChanged: false, needsRecount: false, hasNewSums };
  }

  protected save(group: Group): void {
    if (!group.hasChanged) return;
    if (group.needsRecount) this.#recount(group);
    // At the pass's end no row could be failed for a result that cannot be made or sent.
    if (this.savesEachCall) freeze(this.#resultOf(group));
    this.state.put(ownKey(group.key), group.sums);
    group.hasChanged = group.needsRecount = false;
  }

  protected override beginPass(): void {
    this.#changes.clear();
  }

  protected override endPass(emit: (tuple: AnyTuple, row: Row) => void): void {
    for (const [id, { tuple, previous }] of this.#changes) {
      const result = this.#resultOf(this.entryOf(this.#keys, tuple.record, id));
      if (previous) result[PREVIOUS] = previous;
      emit(tuple, result);
    }
    this.#changes.clear();
  }

  #resultOf({ key, sums }: Group): Row {
    const result = this.#sums.results(sums, this.#keys.rowOf(key));
    result[REVISION] = sums[REVISION];
    return result;
  }

  /** Each distinct value has a key of its own in the state, so a pass writes only the new ones. */
  #membersOf(group: Group): Members[] | undefined {
    if (!this.#sums.hasMembers) return undefined;
    return (group.members ??= this.#sums.names.map((name) => {
      let stored: SetState | undefined;
      return newMembers((value) =>
        (stored ??= this.state.set(partKey(`distinct ${name}`, group.key))).add(value),
      );
    }));
  }

  /** Takes one of a table's rows in place of its earlier revision. False if it is not newer. */
  #replace(group: Group, update: Row): boolean {
    const rows = (group.rows ??= this.state.map<unknown, Newest>(partKey('rows', group.key)));
    const known = rows.get(update[ROW_ID]);
    const newest = newerOf(known, update);
    if (!newest) return false;
    rows.put(update[ROW_ID], newest);
    group.needsRecount ||=
      this.#sums.hasMembers ||
      group.hasNewSums ||
      (known?.[1] !== undefined && !this.#sums.remove(group.sums, known[1]));
    if (newest[1] && !group.needsRecount) this.#sums.add(group.sums, newest[1]);
    return true;
  }

  #recount(group: Group): void {
    const sums = this.#sums.complete({ [REVISION]: group.sums[REVISION] });
    const members = this.#sums.names.map(() => newMembers());
    for (const [, [, row]] of group.rows!) if (row) this.#sums.add(sums, row, members);
    group.sums = sums;
  }
}
