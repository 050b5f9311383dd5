/** Rows by sort key, made for a log: adding the newest and deleting the oldest move nothing. */
export class SortedRows<Row extends { readonly sort: number }> {
  #rows: (Row | undefined)[] = [];
  /** The places before this are empty. */
  #start = 0;

  get size(): number {
    return this.#rows.length - this.#start;
  }

  last(): Row | undefined {
    return this.#rows.at(-1);
  }

  get(sort: number): Row | undefined {
    const row = this.#rows[this.#indexAfter(sort) - 1];
    return row?.sort === sort ? row : undefined;
  }

  set(row: Row): void {
    const index = this.#indexAfter(row.sort);
    if (this.#rows[index - 1]?.sort === row.sort) this.#rows[index - 1] = row;
    else this.#rows.splice(index, 0, row);
  }

  delete(sort: number): void {
    const index = this.#indexAfter(sort) - 1;
    if (this.#rows[index]?.sort !== sort) return;
    if (index === this.#start) this.#rows[this.#start++] = undefined;
    else this.#rows.splice(index, 1);
    if (this.#start > this.size) {
      this.#rows = this.#rows.slice(this.#start);
      this.#start = 0;
    }
  }

  *after(sort: number, newestFirst: boolean): Generator<Row> {
    const first = this.#indexAfter(sort);
    const last = this.#rows.length - 1;
    for (let step = 0; step <= last - first; step++)
      yield this.#rows[newestFirst ? last - step : first + step]!;
  }

  #indexAfter(sort: number): number {
    let low = this.#start;
    let high = this.#rows.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#rows[middle]!.sort <= sort) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
