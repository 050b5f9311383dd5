// The unnamed steps after a component form a tree, which is composed into one function for each row.
import { show } from '../../base/show.js';
import { isThenable } from '../../base/thenable.js';
import type { Path, Receiver, StepOutput } from '../../model/steps.js';
import type { Row } from '../../model/tuple.js';
import type { Site } from './site.js';

export interface Step {
  readonly site: Site;
  /** What becomes of `call`'s result: the row, several rows, whether to keep the row, its time, or nothing. */
  readonly gives: 'row' | 'rows' | 'verdict' | 'time' | 'nothing';
  readonly call: (row: Row, output: StepOutput) => unknown;
}

/** A point between two steps. */
export class Branch {
  readonly children: { readonly step: Step; readonly branch: Branch }[] = [];
  /** The streams on which rows leave the component from here. */
  readonly outlets: string[] = [];

  get isUsed(): boolean {
    return this.children.length + this.outlets.length > 0;
  }

  grow(step: Step): Branch {
    const branch = new Branch();
    this.children.push({ step, branch });
    return branch;
  }
}

type Outcome = ReturnType<Receiver>;
/** Passes on what a step has returned for a row. */
type Continuation = (
  result: unknown,
  row: Row,
  timeMs: number | undefined,
  path: Path,
  output: StepOutput,
) => Outcome;

/** Calls `visit` for each item in turn, and makes a promise only from the first call that does. */
export function forEach<T>(items: Iterator<T>, visit: (item: T) => unknown): Outcome {
  for (let next = items.next(); !next.done; next = items.next()) {
    const result = visit(next.value);
    if (isThenable(result)) return finishEach(result, items, visit);
  }
}

async function finishEach<T>(
  pending: PromiseLike<unknown>,
  items: Iterator<T>,
  visit: (item: T) => unknown,
): Promise<void> {
  await pending;
  for (let next = items.next(); !next.done; next = items.next()) await visit(next.value);
}

export function compose({ children, outlets }: Branch): Receiver {
  const receivers = [
    ...outlets.map(
      (id): Receiver =>
        (row, timeMs, path, output) =>
          output.emit(id, row, timeMs, path),
    ),
    ...children.map(({ step, branch }) => guarded(step, continuationOf(step, compose(branch)))),
  ];
  if (receivers.length === 1) return receivers[0]!;
  return (row, timeMs, path, output) =>
    forEach(receivers.values(), (each) => each(row, timeMs, path, output));
}

function continuationOf({ gives, site }: Step, next: Receiver): Continuation {
  const asRow = (result: unknown): Row => {
    if (typeof result === 'object' && result !== null && !Array.isArray(result)) return result as Row;
    throw site.error(`must make records, as in { word: 'a' }, but made ${show(result)}.`);
  };
  switch (gives) {
    case 'row':
      return (result, _row, timeMs, path, output) => next(asRow(result), timeMs, path, output);
    case 'verdict':
      return (result, row, timeMs, path, output) => (result ? next(row, timeMs, path, output) : undefined);
    case 'time':
      return (result, row, _timeMs, path, output) => next(row, result as number | undefined, path, output);
    case 'nothing':
      return (_result, row, timeMs, path, output) => next(row, timeMs, path, output);
    case 'rows':
      return (result, _row, timeMs, path, output) => {
        if (typeof result !== 'object' || result === null || !(Symbol.iterator in result))
          throw site.error(`must make a list of records, but made ${show(result)}.`);
        let place = 0;
        return forEach((result as Iterable<unknown>)[Symbol.iterator](), (item) =>
          next(asRow(item), timeMs, [...path, place++], output),
        );
      };
  }
}

/** A step that throws fails its row, and its promise never rejects. */
function guarded({ site, call }: Step, continuation: Continuation): Receiver {
  const later = async (
    result: unknown,
    row: Row,
    timeMs: number | undefined,
    path: Path,
    output: StepOutput,
  ): Promise<void> => {
    try {
      await continuation(await result, row, timeMs, path, output);
    } catch (error) {
      output.fail(site.title, error);
    }
  };
  const caught = (pending: Promise<void>, output: StepOutput): Promise<void> =>
    pending.catch((error: unknown) => output.fail(site.title, error));
  return (row, timeMs, path, output) => {
    try {
      const result = call(row, output);
      if (isThenable(result)) return later(result, row, timeMs, path, output);
      const pending = continuation(result, row, timeMs, path, output);
      return pending && caught(pending, output);
    } catch (error) {
      output.fail(site.title, error);
    }
  };
}
