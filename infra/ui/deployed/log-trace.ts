// Follows a message id through the lines that `topology.debug` has written, one generation of tuples after another.
import { isTupleId } from '../../../functions/emit/tuple-ids.js';
import { chunk } from '../../../functions/runtime/collections.js';
import {
  logsValues,
  TUPLE_EVENT_VERSION,
  type LoggedTupleEvent,
} from '../../../functions/runtime/tuple-events.js';
import type { Row } from '../../../shared/model/tuple.js';
import { MAX_SKEW_MS } from '../../../shared/windows/input-clock.js';
import { NewerFormatError } from '../../../shared/wire/bytes.js';
import { roughDuration } from '../../common/text.js';
import { messageHashesOf } from '../../common/typed-value.js';
import type { Deployed } from '../../operate/find-topology.js';
import type { LogLine } from '../../operate/log-line.js';
import { readLogs } from '../../operate/logs.js';
import type { Trace } from '../questions.js';
import { viewOfPrinted } from '../thrown.js';
import { treeEventOf, Tree, type TreeEvent } from '../tree.js';

export const TRACE_SPAN_MS = 3_600_000;
/** A filter pattern holds 1,024 characters. */
const IDS_PER_SEARCH = 30;
const TURN_ON = 'Deploy with topology.debug, which writes a line for each tuple.';

type TupleLine = LogLine & { readonly tuple: LoggedTupleEvent };

function treeEventIn({ component, task = 0, details, tuple: event }: TupleLine): TreeEvent {
  const tuple = { id: event.id, record: details as Row, source: { component, stream: event.stream } };
  const thrown = typeof details === 'string' ? viewOfPrinted(details) : undefined;
  return treeEventOf({ component, taskIndex: task }, { ...event, tuple }, thrown);
}

/** Oldest first. All the terms are hexadecimal, so none of the user's text gets into a pattern. */
async function linesWith(
  topology: Deployed,
  terms: readonly string[],
  sinceMs: number,
): Promise<TupleLine[]> {
  const components = topology.plan.components.map(({ id }) => id);
  const lines: TupleLine[] = [];
  for (const some of chunk(terms, IDS_PER_SEARCH)) {
    const pattern = some.map((term) => `?"${term}"`).join(' ');
    for await (const line of readLogs(topology, { components, sinceMs, pattern })) {
      if (!line.tuple) continue;
      if (line.tuple.v > TUPLE_EVENT_VERSION)
        throw new NewerFormatError(
          'A later release of Stormless wrote these logs. Read them with that release.',
        );
      lines.push(line as TupleLine);
    }
  }
  return lines;
}

async function grow(topology: Deployed, first: TupleLine): Promise<Tree> {
  const tree = new Tree(topology.plan, treeEventIn(first));
  for (let ids = [...tree.ids]; ids.length > 0;) {
    const searched = new Set(ids);
    const lines = await linesWith(topology, ids, first.atMs - MAX_SKEW_MS);
    // The reason of a failure may quote an id too.
    const own = lines.filter(({ tuple }) => tuple.kind === 'emitted' || searched.has(tuple.id));
    ids = own.flatMap((line) => tree.add(treeEventIn(line)));
  }
  return tree;
}

/** `typed` is a message id, or the id of a tuple. */
export async function traceInLogs(
  topology: Deployed,
  typed: string,
  spanMs: number = TRACE_SPAN_MS,
): Promise<Trace> {
  const hashes = new Set(messageHashesOf(typed));
  const terms = isTupleId(typed) ? [...hashes, typed] : [...hashes];
  const firsts = new Map<string, TupleLine>();
  for (const line of await linesWith(topology, terms, Date.now() - spanMs)) {
    const { id, messageHash = '' } = line.tuple;
    if (logsValues(line.tuple) && (hashes.has(messageHash) || id === typed) && !firsts.has(id))
      firsts.set(id, line);
  }
  const trees = [];
  for (const first of firsts.values()) trees.push((await grow(topology, first)).view());
  const silent = topology.plan.components
    .filter(({ settings }) => !settings.debug)
    .map(({ id }) => `"${id}"`);
  const notes = [
    ...(trees.length === 0
      ? [`The logs of the last ${roughDuration(spanMs)} have no tuple with this id.`]
      : []),
    ...(silent.length > 0
      ? [`The logs do not say what became of tuples in ${silent.join(', ')}. ${TURN_ON}`]
      : []),
  ];
  return { trees, note: notes.join(' ') || undefined };
}
