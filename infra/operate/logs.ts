import { setTimeout as delay } from 'node:timers/promises';
import type { FilteredLogEvent } from '@aws-sdk/client-cloudwatch-logs';
import { mapLimited } from '../../functions/runtime/collections.js';
import { TopologyError } from '../../shared/base/errors.js';
import { functionsRunning } from '../../shared/plan/inlining.js';
import { componentKey } from '../../shared/plan/names.js';
import { RELAY_ID } from '../common/plan-queries.js';
import type { Deployed } from './find-topology.js';
import { ERROR_PATTERN, parseLogLine, type LogLine } from './log-line.js';

/** CloudWatch Logs allows only a few searches a second. */
export const SEARCHES_AT_ONCE = 4;
/** A line may reach CloudWatch this long after a later one, and still be followed. */
const LATE_LINES_MS = 30_000;
const FOLLOW_EVERY_MS = 2000;
const MAX_ERROR_PAGES = 20;

export interface LogSearch {
  readonly components: readonly string[];
  readonly sinceMs: number;
  /** A filter pattern of CloudWatch's, which spares fetching the rest. Other lines may still come. */
  readonly pattern?: string;
}

interface Found {
  readonly id: string;
  readonly line: LogLine;
}

export function functionNameOf({ manifest }: Deployed, component: string): string {
  return manifest.prefix + (component === RELAY_ID ? 'relay' : componentKey(component));
}

/** Oldest first, holding one page for each component. */
export async function* readLogs(topology: Deployed, search: LogSearch): AsyncGenerator<LogLine> {
  for await (const { line } of merged(topology, search)) yield line;
}

/** Never ends. */
export async function* followLogs(topology: Deployed, search: LogSearch): AsyncGenerator<LogLine> {
  const shownAtMs = new Map<string, number>();
  for (let { sinceMs } = search; ; await delay(FOLLOW_EVERY_MS)) {
    const nextSinceMs = Math.max(sinceMs, Date.now() - LATE_LINES_MS);
    for await (const { id, line } of merged(topology, { ...search, sinceMs })) {
      if (shownAtMs.has(id)) continue;
      if (line.atMs >= nextSinceMs) shownAtMs.set(id, line.atMs);
      yield line;
    }
    sinceMs = nextSinceMs;
    for (const [id, atMs] of shownAtMs) if (atMs < sinceMs) shownAtMs.delete(id);
  }
}

/** Newest first. */
export async function recentErrors(
  topology: Deployed,
  component: string,
  sinceMs: number,
  most: number,
): Promise<LogLine[]> {
  const errors: LogLine[] = [];
  for (const host of functionsRunning(topology.plan, component)) {
    let pages = 0;
    for await (const page of pagesOf(topology, host, { sinceMs, pattern: ERROR_PATTERN })) {
      if (++pages > MAX_ERROR_PAGES)
        throw new TopologyError('There is too much log to search. Ask for a shorter time.');
      const lines = page.map(({ line }) => line);
      errors.push(
        ...lines.filter((line) => line.level === 'ERROR' && line.component === component).slice(-most),
      );
    }
  }
  return errors
    .sort((left, right) => left.atMs - right.atMs)
    .slice(-most)
    .reverse();
}

async function* merged(topology: Deployed, search: LogSearch): AsyncGenerator<Found> {
  // A fused or inline bolt writes to the log of the function that runs it.
  const hosts = [
    ...new Set(search.components.flatMap((component) => functionsRunning(topology.plan, component))),
  ];
  const readers = await mapLimited(hosts, SEARCHES_AT_ONCE, async (component) => {
    const rest = flatten(pagesOf(topology, component, search));
    return { rest, next: (await rest.next()).value };
  });
  for (;;) {
    let oldest: (typeof readers)[number] | undefined;
    for (const reader of readers)
      if (reader.next && reader.next.line.atMs < (oldest?.next?.line.atMs ?? Infinity)) oldest = reader;
    if (!oldest?.next) return;
    const { component, task } = oldest.next.line;
    if (task === undefined || search.components.includes(component)) yield oldest.next;
    oldest.next = (await oldest.rest.next()).value;
  }
}

async function* flatten(pages: AsyncIterable<Found[]>): AsyncGenerator<Found, undefined> {
  for await (const page of pages) yield* page;
}

async function* pagesOf(
  topology: Deployed,
  component: string,
  { sinceMs, pattern }: Omit<LogSearch, 'components'>,
): AsyncGenerator<Found[]> {
  const logs = await topology.aws.logs();
  const request = {
    logGroupName: `/aws/lambda/${functionNameOf(topology, component)}`,
    startTime: Math.max(0, Math.floor(sinceMs)),
    // Without an end, the pages of a busy group would not have one either.
    endTime: Date.now() + LATE_LINES_MS,
    filterPattern: pattern,
  };
  const read = ({ eventId, timestamp = 0, message = '' }: FilteredLogEvent): Found[] => {
    const line = parseLogLine(component, timestamp, message);
    return line ? [{ id: `${component} ${eventId ?? `${timestamp} ${message}`}`, line }] : [];
  };
  let nextToken: string | undefined;
  do {
    const page = await logs.filterLogEvents({ ...request, nextToken });
    yield (page.events ?? []).flatMap(read);
    nextToken = page.nextToken;
  } while (nextToken);
}
