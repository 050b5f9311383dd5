// Knows nothing of the engine. The drawn components tell it what they did, and it works out from that
// alone whether each ack was earned.

/** A tuple at one receiver. A replay may go to another task, unless the grouping picks several. */
export type Visit = string;

export interface Run {
  readonly id: number;
  readonly bolt: string;
  readonly stateful: boolean;
  readonly children: { serial: number; visits: Visit[] }[];
  ackedAt: number;
}

export class Observer {
  #clock = 0;
  #runs = new Map<Visit, Run[]>();
  #rows = new Map<string, { visits: Visit[]; serial: number }[]>();
  #acks: { row: string; at: number }[] = [];
  readonly reasons: string[] = [];

  next() {
    return ++this.#clock;
  }

  spoutEmitted(row: string, serial: number, visits: Visit[]) {
    this.#rows.set(row, [...(this.#rows.get(row) ?? []), { serial, visits }]);
  }

  spoutAcked(row: string) {
    this.#acks.push({ row, at: this.next() });
  }

  began(visit: Visit, bolt: string, stateful: boolean) {
    const run: Run = { id: this.next(), bolt, stateful, children: [], ackedAt: Infinity };
    this.#runs.set(visit, [...(this.#runs.get(visit) ?? []), run]);
    return run;
  }

  acked(run: Run) {
    run.ackedAt = this.next();
  }

  /** `committed` holds the runs found in state at the end, and `dead` the serials of dead letters. */
  violations(rows: string[], committed: Set<number>, dead: Set<number>) {
    const known = new Map<Visit, number>();
    const latest = (visits: Visit[]) => Math.max(0, ...visits.map(doneAt));
    const runDoneAt = (run: Run) => {
      if (run.stateful) return committed.has(run.id) ? run.ackedAt : Infinity;
      return Math.max(run.ackedAt, ...run.children.map(({ visits }) => latest(visits)));
    };
    const doneAt = (visit: Visit): number => {
      if (!known.has(visit)) known.set(visit, Math.min(...(this.#runs.get(visit) ?? []).map(runDoneAt)));
      return known.get(visit)!;
    };

    const found: string[] = [];
    for (const { row, at } of this.#acks) {
      if (!this.#rows.get(row)!.some(({ visits }) => latest(visits) < at)) found.push(`false ack of ${row}`);
    }
    const acked = new Set(this.#acks.map(({ row }) => row));
    for (const row of rows) {
      const buried = this.#rows.get(row)?.some(({ serial }) => dead.has(serial));
      if (!acked.has(row) && !buried) found.push(`lost ${row}`);
    }
    for (const run of [...this.#runs.values()].flat().filter(({ id }) => committed.has(id))) {
      if (run.ackedAt === Infinity) found.push(`"${run.bolt}" committed a tuple that failed`);
      for (const { serial, visits } of run.children) {
        if (latest(visits) === Infinity && !dead.has(serial)) found.push(`lost an output of "${run.bolt}"`);
      }
    }
    return found;
  }
}
