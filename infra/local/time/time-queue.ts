export interface Entry<T> {
  readonly atMs: number;
  readonly value: T;
}

interface Slot<T> extends Entry<T> {
  readonly order: number;
  /** Its place in the heap, or -1 once removed. */
  position: number;
}

function precedes<T>(a: Slot<T>, b: Slot<T>): boolean {
  return a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
}

/** Values by time, and by arrival among equals. A binary heap that can also remove from its middle. */
export class TimeQueue<T> {
  readonly #heap: Slot<T>[] = [];
  #added = 0;

  first(): Entry<T> | undefined {
    return this.#heap[0];
  }

  add(atMs: number, value: T): Entry<T> {
    const slot = { atMs, value, order: this.#added++, position: this.#heap.length };
    this.#heap.push(slot);
    this.#rise(slot);
    return slot;
  }

  /** Does nothing if the entry is gone already. */
  remove(entry: Entry<T> | undefined): void {
    const slot = entry as Slot<T> | undefined;
    if (!slot || slot.position < 0) return;
    const last = this.#heap.pop()!;
    if (last !== slot) {
      last.position = slot.position;
      this.#heap[last.position] = last;
      this.#rise(last);
      this.#sink(last);
    }
    slot.position = -1;
  }

  #rise(slot: Slot<T>): void {
    while (slot.position > 0) {
      const parent = this.#heap[(slot.position - 1) >> 1]!;
      if (!precedes(slot, parent)) return;
      this.#swap(slot, parent);
    }
  }

  #sink(slot: Slot<T>): void {
    for (;;) {
      const left = this.#heap[2 * slot.position + 1];
      const right = this.#heap[2 * slot.position + 2];
      const child = left && right && precedes(right, left) ? right : left;
      if (!child || !precedes(child, slot)) return;
      this.#swap(slot, child);
    }
  }

  #swap(a: Slot<T>, b: Slot<T>): void {
    const position = a.position;
    a.position = b.position;
    b.position = position;
    this.#heap[a.position] = a;
    this.#heap[b.position] = b;
  }
}
