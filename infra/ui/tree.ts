// One tuple and all that came of it, put together from events: those of a run on this machine, or those in the logs.
import type { TaskRef } from '../../functions/runtime/ports.js';
import { isFailure, valuesOf, type TupleEvent } from '../../functions/runtime/tuple-events.js';
import type { Plan } from '../../shared/plan/plan.js';
import type { Descendant, Handling, TreeView } from './questions.js';
import type { RootView, ThrownView, TupleView } from './snapshot.js';
import { clip, valuesText } from './text.js';

export const MAX_DESCENDANTS = 200;

/** An event that holds on to none of the user's objects. */
export interface TreeEvent
  extends TaskRef, Pick<TupleEvent, 'kind' | 'parents' | 'copies' | 'outcome' | 'reason'> {
  readonly tuple: TupleView;
  readonly messageId?: string;
  readonly thrown?: ThrownView;
}

function idText(messageId: unknown): string {
  return typeof messageId === 'string' ? clip(messageId) : valuesText(messageId);
}

export function treeEventOf(task: TaskRef, event: TupleEvent, thrown?: ThrownView): TreeEvent {
  const { kind, parents, copies, outcome, reason, messageId } = event;
  const { id, source } = event.tuple;
  return {
    component: task.component,
    taskIndex: task.taskIndex,
    kind,
    parents,
    copies,
    outcome,
    thrown,
    reason: reason && clip(reason),
    tuple: {
      id,
      component: source.component,
      taskIndex: source.component === task.component ? task.taskIndex : undefined,
      stream: source.stream,
      values: valuesText(valuesOf(event.tuple)),
    },
    messageId: messageId === undefined ? undefined : idText(messageId),
  };
}

function roleOf({ components }: Plan, componentId: string): Handling['role'] {
  const bolt = components.find(({ id }) => id === componentId);
  if (bolt?.windowed) return 'window';
  return bolt?.streams.length === 0 ? 'sink' : 'bolt';
}

export class Tree {
  readonly #plan: Plan;
  readonly #root: TupleView & Pick<RootView, 'messageId'>;
  /** From each id that a tuple of the tree goes by, to its own. */
  readonly #ids = new Map<string, string>();
  /** By its parent's id and its own, joined. One whose parent is not known goes by its own alone. */
  readonly #descendants = new Map<string, Descendant>();
  /** By id and component. */
  readonly #handlings = new Map<string, Handling>();
  #outcome: RootView['outcome'] = 'emitted';
  #cut = false;
  #failures = 0;
  #lastReason: string | undefined;
  isDeadLettered = false;
  hasFailed = false;

  /** `first` is any event about the root. It has yet to be added. */
  constructor(plan: Plan, first: TreeEvent) {
    this.#plan = plan;
    this.#root = { ...first.tuple, messageId: first.messageId };
    this.#ids.set(first.tuple.id, first.tuple.id);
  }

  get ids(): Iterable<string> {
    return this.#ids.keys();
  }

  get root(): RootView {
    const { isDeadLettered, hasFailed } = this;
    return { ...this.#root, outcome: this.#outcome, isDeadLettered, hasFailed };
  }

  view(): TreeView {
    return {
      root: this.root,
      descendants: [...this.#descendants.values()],
      handlings: [...this.#handlings.values()],
      cut: this.#cut,
      failures: this.#failures,
      lastReason: this.#lastReason,
    };
  }

  /** Returns the ids that the tree has gained. What is not about one of its tuples is left aside. */
  add(event: TreeEvent): string[] {
    if (event.kind === 'emitted') return this.#grow(event);
    const id = this.#ids.get(event.tuple.id);
    if (id === undefined) return [];
    const { kind, outcome, component } = event;
    this.isDeadLettered ||= outcome === 'dead-lettered';
    this.hasFailed ||= isFailure(outcome);
    if (kind === 'settled' && id === this.#root.id && component === this.#root.component) this.#settle(event);
    // A stateful bolt answers for its own emits, and a window dead-letters what comes late.
    else if (kind !== 'settled' || outcome === 'dead-lettered') this.#noteHandling(id, event);
    return [];
  }

  /** For a failure somewhere below the tuple `parent`, of a tuple that nothing followed. */
  addIndirect(parent: string, failure: TreeEvent): string[] {
    const { tuple } = failure;
    const isNew = !this.#ids.has(tuple.id) && this.#descendants.size < 2 * MAX_DESCENDANTS;
    if (isNew) {
      this.#ids.set(tuple.id, tuple.id);
      this.#descendants.set(tuple.id, { ...tuple, parent, isIndirect: true });
    }
    this.add(failure);
    return isNew ? [tuple.id] : [];
  }

  #grow({ tuple, parents = [], copies = [] }: TreeEvent): string[] {
    // A replay emits the same ids again.
    const unlisted = parents.filter(
      (parent) => this.#ids.has(parent) && !this.#descendants.has(parent + tuple.id),
    );
    if (unlisted.length > 0 && this.#descendants.size >= MAX_DESCENDANTS) this.#cut = true;
    else
      for (const parent of unlisted) {
        // The way to a failed tuple may come to light when it is retried.
        this.#descendants.delete(tuple.id);
        this.#descendants.set(parent + tuple.id, { ...tuple, parent });
      }
    const isListed = this.#ids.has(tuple.id) || (unlisted.length > 0 && !this.#cut);
    const gained = isListed ? [tuple.id, ...copies].filter((id) => !this.#ids.has(id)) : [];
    for (const id of gained) this.#ids.set(id, tuple.id);
    return gained;
  }

  #settle({ outcome, reason }: TreeEvent): void {
    if (outcome === 'refused') return;
    this.#outcome = outcome === 'acked' ? 'acked' : 'failed';
    if (outcome === 'failed') this.#failures++;
    this.#lastReason = reason ?? this.#lastReason;
  }

  #noteHandling(
    id: string,
    { kind, tuple, component, taskIndex, outcome = 'acked', reason, thrown }: TreeEvent,
  ): void {
    const key = `${tuple.id} ${component}`;
    const earlier = this.#handlings.get(key);
    const keepsOutcome =
      earlier?.outcome === 'dead-lettered' || (earlier?.outcome === 'acked' && outcome === 'repeat');
    this.#handlings.set(key, {
      tuple: id,
      as: tuple.id,
      component,
      taskIndex,
      role: kind === 'stepped' ? 'steps' : roleOf(this.#plan, component),
      outcome: keepsOutcome ? earlier.outcome : outcome,
      failures: (earlier?.failures ?? 0) + Number(outcome === 'failed'),
      repeats: (earlier?.repeats ?? 0) + Number(outcome === 'repeat'),
      reason: reason ?? earlier?.reason,
      thrown: reason ? thrown : earlier?.thrown,
    });
  }
}
