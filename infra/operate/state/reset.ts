import { noChanges, type Changes } from '../../../functions/log/changes.js';
import { emptyGeneration, RELEASED_BY_RESET, type Generation } from '../../../functions/log/generations.js';
import type { Delta, Keyspace } from '../../../functions/log/keyspace.js';
import type { Ledger } from '../../../functions/log/ledger.js';
import type { TaskNotes } from '../../../functions/log/notes.js';
import { keysOf } from '../../../functions/log/read-state.js';
import { TopologyError } from '../../../shared/base/errors.js';
import { downstreamOf } from '../../../shared/plan/lookup.js';
import type { ComponentPlan, Plan } from '../../../shared/plan/plan.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import type { Target } from '../target.js';
import { prepareEdit, type Edit, type PreparedEdit } from './edit.js';
import { chosenTasks } from './read.js';

/** The figures are as of the check. Running tasks may move on before the commit. */
export interface PreparedReset extends PreparedEdit {
  readonly component: ComponentPlan;
  readonly keys: number;
  readonly timers: number;
}

/** The lowest first. Reset in this order, none of them forgets what a component above it has already sent anew. */
export function statefulBelow(plan: Plan, component: ComponentPlan): ComponentPlan[] {
  const below = downstreamOf(plan, component).filter((each) => each.stateful && each !== component);
  return upstreamFirst(plan)
    .filter((each) => below.includes(each))
    .reverse();
}

export async function prepareReset(
  target: Target,
  component: ComponentPlan,
  only?: number,
): Promise<PreparedReset> {
  if (component.dedupHorizonMs !== undefined && !target.abilities.includes('forget-ids')) {
    throw new TopologyError(
      `"${component.id}" was deployed by a release of Stormless that cannot forget the tuples that it has seen, and ` +
        'would drop them as repeats. Deploy the topology with this release, and try again. Nothing was changed.',
    );
  }
  // No digest: a rerun resets the bolts below again, so a spout's task that it skipped would leave them short.
  const edit: Edit = {
    kind: 'reset',
    component,
    tasks: chosenTasks(component, only),
    changesFor: (ledger) => emptied(ledger, Math.floor(target.now())),
  };
  const figures = { keys: 0, timers: 0 };
  const prepared = await prepareEdit(target, edit, (ledger) => {
    figures.keys += [...keysOf(ledger, target.now())].length;
    // A windowed bolt's timers are those of its windows.
    if (!component.windowed) figures.timers += ledger.timers.entries.size + ledger.eventTimers.entries.size;
  });
  return { ...prepared, ...figures, component };
}

/** Cursors stay, so that an envelope which the task had committed is not run again when it is redelivered. */
function emptied(ledger: Ledger, nowMs: number): Changes {
  const all = ({ entries }: Keyspace): Delta => ({ keys: [], values: [], deleted: [...entries.keys()] });
  return {
    ...noChanges(notesAfterReset(ledger.notes, nowMs)),
    values: all(ledger.values),
    expiries: all(ledger.expiries),
    timers: all(ledger.timers),
    eventTimers: all(ledger.eventTimers),
    generations: ledger.seen.isEmpty ? [] : [forgettingAll(ledger, nowMs)],
  };
}

function forgettingAll({ generations }: Ledger, nowMs: number): Generation {
  const stampSecs = Math.max((generations.at(-1)?.stampSecs ?? 0) + 1, Math.ceil(nowMs / 1000));
  return { ...emptyGeneration(stampSecs), releasedAtMs: RELEASED_BY_RESET };
}

/**
 * What is about the task's output stays, and so does a spout's position, which counts its emits and must never go
 * back. Event time starts again, as after a rewind: the task ignores the timestamps that its siblings told before.
 */
function notesAfterReset({ windows, eventTime, ...notes }: TaskNotes, nowMs: number): TaskNotes {
  return {
    ...notes,
    timerTrouble: undefined,
    timersHeld: undefined,
    fullSinceMs: undefined,
    windows: windows && {
      v: windows.v,
      definition: windows.definition,
      arrivals: 0,
      expiredBytes: 0,
      rewinds: windows.rewinds,
      rewoundAtMs: nowMs,
    },
    eventTime: eventTime && { rewinds: eventTime.rewinds, rewoundAtMs: nowMs },
  };
}
