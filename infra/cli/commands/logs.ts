import { componentOf } from '../../../shared/plan/lookup.js';
import { RELAY_ID } from '../../common/plan-queries.js';
import { duration, instant, printable } from '../../common/text.js';
import { ERROR_PATTERN, LEVELS, type LogLine } from '../../operate/log-line.js';
import { followLogs, readLogs } from '../../operate/logs.js';
import { DEFAULT_WINDOW_MS } from '../../operate/status.js';
import { AWS_FLAGS, deployedOf } from '../aws-flags.js';
import type { Command, Given } from '../command.js';
import { sinceOf } from '../flag-values.js';
import { json, JSON_LINES_FLAG, print, say } from '../output.js';
import { EXIT, UsageError } from '../program.js';

function levelsBelow(given: Given): readonly string[] {
  const level = given.get('level')?.at(-1) ?? 'debug';
  const rank = LEVELS.indexOf(level.toUpperCase());
  if (rank < 0) throw new UsageError(`--level takes debug, info, warn or error, but got "${level}".`);
  return LEVELS.slice(0, rank);
}

function describe({ atMs, level, component, task, message, details, stack }: LogLine): string {
  const who = task === undefined ? component : `${component}[${task}]`;
  const head = `${instant(atMs)} ${level.padEnd(5)} ${who} ${message}${details === undefined ? '' : ` ${json(details)}`}`;
  // Indented, so that no line of a stack can pass for an entry.
  const frames = typeof stack === 'string' ? stack.split('\n').map((frame) => `    ${frame}`) : [];
  return [head, ...frames].map(printable).join('\n');
}

export const command: Command = {
  operands: ['[NAME]'],
  flags: {
    component: {
      value: 'ID',
      help: `Only this spout or bolt, or ${RELAY_ID} for the timer relay. May be repeated`,
    },
    since: {
      value: 'TIME',
      help: 'A duration such as 2h, or a time such as 2025-01-31T09:00Z. By default 10m',
    },
    level: { value: 'LEVEL', help: 'The least level to print: debug, info, warn or error' },
    follow: { short: 'f', help: 'Go on printing new lines until Ctrl-C' },
    json: JSON_LINES_FLAG,
    ...AWS_FLAGS,
  },
  async run([name], given) {
    const agoMs = sinceOf(given) ?? DEFAULT_WINDOW_MS;
    const sinceMs = Date.now() - agoMs;
    const hidden = levelsBelow(given);
    const topology = await deployedOf(name, given);
    const { plan } = topology;
    const asked = given.get('component')?.map((id) => (id === RELAY_ID ? id : componentOf(plan, id).id));
    const components = asked ?? [...plan.components.map(({ id }) => id), RELAY_ID];
    const read = given.has('follow') ? followLogs : readLogs;
    const pattern = hidden.includes('WARN') ? ERROR_PATTERN : undefined;
    let found = false;
    for await (const line of read(topology, { components, sinceMs, pattern })) {
      if (hidden.includes(line.level)) continue;
      found = true;
      await print(given.has('json') ? json(line) : describe(line));
    }
    if (!found) say(`No line was found in the last ${duration(agoMs)}. Look further back with --since.`);
    return EXIT.ok;
  },
};
