import type { Ledger } from '../../../functions/log/ledger.js';
import { TaskLog } from '../../../functions/log/log.js';
import { logPartition } from '../../../shared/plan/names.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { taskIndexesOf } from '../../../shared/plan/task-indexes.js';
import { duration } from '../../common/text.js';
import { valuesSpeltBy } from '../../common/typed-value.js';
import { chosenTasks, refreshLog, statefulComponent } from '../../operate/state/read.js';
import type { Target } from '../../operate/target.js';
import type { DueList, DueView, LookupEntry, Query } from '../questions.js';
import { valuesText } from '../text.js';
import { duesIn } from './dues.js';
import { lookUp } from './lookup.js';

const DUES_SHOWN = 20;

/** Answers the questions that take a task's whole state. It holds one task's at a time, and follows that task's log. */
export class StateReader {
  readonly #target: Target;
  #log: TaskLog | undefined;
  /** A log cannot be refreshed twice at once. */
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(target: Target) {
    this.#target = target;
  }

  dues({ component = '', task = '0' }: Query): Promise<DueList> {
    const bolt = statefulComponent(this.#target.plan, component);
    return this.#read(bolt, chosenTasks(bolt, Number(task))[0]!, (ledger) => {
      const shown: DueView[] = [];
      for (const { kind, key, when } of duesIn(bolt, ledger))
        if (shown.push({ kind, when, key: key === undefined ? '' : valuesText(key) }) === DUES_SHOWN) break;
      const count = ledger.timers.entries.size + ledger.eventTimers.entries.size;
      const definition = ledger.notes.windows?.definition.replace(/(\d+000) ms/g, (_, ms) =>
        duration(Number(ms)),
      );
      return { count, shown, definition };
    });
  }

  /** A grouping places tuples and not keys, so any task may hold the key. */
  async lookup({ component = '', key = '' }: Query): Promise<LookupEntry[]> {
    const bolt = statefulComponent(this.#target.plan, component);
    // Windows and aggregates over a whole stream have no key.
    const spellings = key === '' ? ['', undefined, []] : valuesSpeltBy(key);
    const found: LookupEntry[] = [];
    for (const task of taskIndexesOf(bolt)) {
      await this.#read(bolt, task, (ledger) => {
        for (const each of lookUp(bolt, ledger, spellings, this.#target.now())) found.push({ task, ...each });
      });
    }
    return found;
  }

  #read<T>(bolt: ComponentPlan, task: number, look: (ledger: Ledger) => T): Promise<T> {
    const turn = this.#lastTurn.then(async () => {
      const partition = logPartition(bolt.id, task);
      if (this.#log?.partition !== partition) this.#log = new TaskLog(partition);
      await refreshLog(this.#target, bolt, this.#log, task);
      return look(this.#log.ledger);
    });
    this.#lastTurn = turn.catch(() => undefined);
    return turn;
  }
}
