export interface Due {
  readonly name: string;
  readonly dueMs: number;
}

interface Moment {
  readonly dueMs: number;
  readonly names: string[];
  taken: number;
}

/** What is due, earliest first, and at the outset by name among equals. Many keys share a moment. */
export class DueQueue {
  /** Latest first. */
  readonly #moments: Moment[] = [];

  constructor(dues: Due[]) {
    dues.sort((left, right) =>
      left.dueMs === right.dueMs ? (left.name < right.name ? -1 : 1) : right.dueMs - left.dueMs,
    );
    for (const due of dues) this.add(due);
  }

  add({ name, dueMs }: Due): void {
    const moments = this.#moments;
    let at = moments.length;
    for (let low = 0; low < at;) {
      const middle = (low + at) >>> 1;
      if (moments[middle]!.dueMs > dueMs) low = middle + 1;
      else at = middle;
    }
    if (moments[at]?.dueMs === dueMs) moments[at]!.names.push(name);
    else moments.splice(at, 0, { dueMs, names: [name], taken: 0 });
  }

  take(): Due | undefined {
    const moment = this.#moments.at(-1);
    if (!moment) return undefined;
    const name = moment.names[moment.taken++]!;
    if (moment.taken === moment.names.length) this.#moments.pop();
    return { name, dueMs: moment.dueMs };
  }
}
