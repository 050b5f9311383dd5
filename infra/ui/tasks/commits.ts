import { readHead } from '../../../functions/log/log-item.js';
import type { TaskNotes } from '../../../functions/log/notes.js';
import { mapLimited } from '../../../functions/runtime/collections.js';
import { logPartition } from '../../../shared/plan/names.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { taskIndexesOf } from '../../../shared/plan/task-indexes.js';
import { eventTimesOf, notesIn } from '../../common/watermarks.js';
import { readStateBytes } from '../../operate/lag.js';
import type { Target } from '../../operate/target.js';
import type { CommittedView, ComponentView } from '../snapshot.js';
import { standingOf } from './standing.js';

const READS_AT_ONCE = 8;

interface Commit {
  readonly sequence: number;
  readonly notes: TaskNotes;
  readonly stateBytes: number;
}

/** The parts of a component's view that its plan gives. */
export function plannedView({
  id,
  kind,
  stateful,
  timed,
  settings,
}: ComponentPlan): Omit<ComponentView, 'tasks'> {
  return { id, kind, stateful, timed, maxStateBytes: stateful ? settings.maxStateBytes : undefined };
}

/** Reads each stateful task's last commit, and none of the state before it. */
export class LastCommits {
  readonly #target: Target;
  /** By partition. An entry may be long, so it is decoded once. */
  readonly #known = new Map<string, Commit>();

  constructor(target: Target) {
    this.#target = target;
  }

  /** By task. Empty for a component with no state. */
  async of(component: ComponentPlan): Promise<CommittedView[]> {
    if (!component.stateful) return [];
    return mapLimited(taskIndexesOf(component), READS_AT_ONCE, async (task) => {
      const { notes, stateBytes } = await this.#read(logPartition(component.id, task));
      const standing = standingOf(this.#target.plan, component, notes, this.#target.now());
      const times = component.eventTime && eventTimesOf(notes.windows ?? notes.eventTime ?? {});
      return { stateBytes, standing, ...times };
    });
  }

  async #read(partition: string): Promise<Commit> {
    const head = await readHead(this.#target.state, partition);
    if (!head) return { sequence: 0, notes: {}, stateBytes: 0 };
    const known = this.#known.get(partition);
    if (known?.sequence === head.sequence) return known;
    const commit = {
      sequence: head.sequence,
      notes: await notesIn(this.#target.blobs, head.item),
      stateBytes: head.item.stateBytes ?? (await readStateBytes(this.#target, partition)),
    };
    this.#known.set(partition, commit);
    return commit;
  }
}
