import type { Scenario } from '../scenario.js';
import { acking } from './acking.js';
import { departures } from './departures.js';
import { errors } from './errors.js';
import { groupings } from './groupings.js';
import { tasks } from './tasks.js';
import { joins, windows } from './windows.js';

/** Each suite has a fixture of the same name. */
export const suites = { groupings, acking, tasks, errors, departures, windows, joins } satisfies Record<
  string,
  Scenario[]
>;
