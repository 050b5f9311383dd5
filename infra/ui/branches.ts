// A tree as it is drawn, on the page or in a terminal: tuples and the bolts that they came to, in turn.
import { isFailure } from '../../functions/runtime/tuple-events.js';
import { counted } from '../common/text.js';
import type { Descendant, Handling, TreeView } from './questions.js';
import type { RootView, ThrownView, TupleView } from './snapshot.js';

export interface Branch {
  /** A bolt's name, or a tuple's values. */
  readonly title: string;
  readonly isTuple: boolean;
  readonly remark: string;
  /** A failure here or below has not been made good. */
  readonly isFailed: boolean;
  readonly reason?: string;
  readonly thrown?: ThrownView;
  readonly branches: readonly Branch[];
}

const OUTCOMES: Record<Handling['outcome'], string> = {
  acked: 'acked',
  failed: 'failed',
  refused: 'busy, so the tuple waits',
  repeat: 'dropped as a repeat',
  'dead-lettered': 'dead-lettered',
};

export function outcomeOf({ outcome, isDeadLettered, hasFailed }: RootView): string {
  if (isDeadLettered) return 'dead-lettered';
  return hasFailed && outcome !== 'failed' ? `${outcome}, with failures` : outcome;
}

export function summaryOf({ root, descendants, cut }: TreeView): string {
  const size = counted(new Set(descendants.map(({ id }) => id)).size + 1, 'tuple');
  const id = root.messageId === undefined ? '' : `. Message id: ${root.messageId}`;
  return `${cut ? 'The first ' : ''}${size}, ${outcomeOf(root)}${id}`;
}

/** What to say of a bolt that acked a tuple and added nothing to its tree. */
const ENDS: Record<Handling['role'], readonly string[]> = {
  steps: ['let nothing through'],
  window: ['taken into its windows'],
  sink: [],
  bolt: ['emitted nothing anchored to it'],
};

function remarkOn({ taskIndex, role, outcome, failures, repeats }: Handling, hasOutput: boolean): string {
  const times = outcome === 'failed' && failures > 1 ? ` ${failures} times` : '';
  return [
    ...(role === 'steps' && outcome === 'acked' ? [] : [`task ${taskIndex}: ${OUTCOMES[outcome]}${times}`]),
    ...(outcome !== 'failed' && failures > 0 ? [`after ${counted(failures, 'failure')}`] : []),
    ...(outcome === 'acked' && !hasOutput ? ENDS[role] : []),
    ...(outcome !== 'repeat' && repeats > 0 ? [`dropped ${counted(repeats, 'repeat')}`] : []),
  ].join(', ');
}

export function trunkOf(tree: TreeView): Branch {
  const drawn = new Set<string>();

  function tupleBranch(tuple: TupleView & Partial<Descendant>): Branch {
    const { id, values, stream, component, isIndirect } = tuple;
    const isAgain = drawn.has(id);
    drawn.add(id);
    const remarks = [
      ...(isIndirect ? [`from ${component}, by a way that was not followed`] : []),
      ...(stream === 'default' || stream === '' ? [] : [`on ${stream}`]),
      ...(isAgain ? ['as above'] : []),
    ];
    const branches = isAgain ? [] : below(id);
    return {
      title: values,
      isTuple: true,
      remark: remarks.join(', '),
      isFailed: anyFailed(branches),
      branches,
    };
  }

  function below(id: string): Branch[] {
    const handlings = tree.handlings.filter((handling) => handling.tuple === id);
    const ids = new Set([id, ...handlings.map(({ as }) => as)]);
    const children = new Set(tree.descendants.filter(({ parent }) => ids.has(parent)));
    const handled = handlings.map((handling) => {
      const { as, component, role, outcome, reason, thrown } = handling;
      const own = [...children].filter(
        (child) => child.parent === as && child.component === component && !child.isIndirect,
      );
      for (const child of own) children.delete(child);
      const branches = own.map(tupleBranch);
      const isFailed = isFailure(outcome) || anyFailed(branches);
      return {
        title: role === 'steps' ? `steps after ${component}` : component,
        isTuple: false,
        remark: remarkOn(handling, own.length > 0),
        isFailed,
        reason,
        thrown,
        branches,
      };
    });
    // A bolt's emits may be seen before its ack.
    return [...handled, ...[...children].map(tupleBranch)];
  }

  const { root, failures, lastReason } = tree;
  const first = tupleBranch(root);
  const heard = failures > 0 ? `: heard of ${counted(failures, 'failure')}` : '';
  return {
    title: root.component,
    isTuple: false,
    remark: root.taskIndex === undefined ? '' : `task ${root.taskIndex}${heard}`,
    isFailed: first.isFailed || root.outcome === 'failed',
    reason: tree.handlings.some(({ reason }) => reason) ? undefined : lastReason,
    branches: [first],
  };
}

function anyFailed(branches: readonly Branch[]): boolean {
  return branches.some(({ isFailed }) => isFailed);
}
