import { TopologyError } from '../../shared/api/errors.js';
import type { StoredInput } from '../../shared/windows/event-clock.js';
import { definitionOf } from '../../shared/windows/spec.js';
import type { WindowSpec } from '../../shared/windows/spec.js';
import { requireVersion } from '../../shared/wire/bytes.js';
import type { Ledger } from '../state/ledger.js';
import type { StateDraft } from '../state/state-draft.js';
import { isWindowKey } from './draft-store.js';

/** Of these notes and of all that windows keep in a task's state. */
const WINDOWS_VERSION = 1;

/** A key whose next window has failed. */
export interface Trouble {
  readonly name: string;
  readonly sinceMs: number;
  readonly attempts: number;
  readonly retryAtMs: number;
}

/** What a windowed task knows besides the contents of its windows. A step changes its own copy. */
export interface WindowNotes {
  readonly v: number;
  readonly definition: string;
  /** How many tuples it has taken in. */
  arrivals: number;
  /** Windows that are due by this millisecond fire, and a tuple no later than it is late. */
  closedMs?: number;
  inputs?: readonly StoredInput[];
  firstHeardAtMs?: number;
  /** When the marks were last read. */
  lookedAtMs?: number;
  /** Of the tuples that are kept only for `getExpired`. They do not count towards the state's limit. */
  expiredBytes?: number;
  /** Since when a window has been kept from firing, and by which origin as of the last look. */
  held?: { readonly sinceMs: number; readonly origin?: string; readonly warned?: true };
  /** Since when, and after which log entry, due windows have been left for a later step. */
  behind?: { readonly sinceMs: number; readonly after: number };
  troubles?: readonly Trouble[];
  flushing?: true;
}

/**
 * Undefined for a bolt without windows. Refuses to read open windows by another definition than their own;
 * with none open, it clears what the old one left.
 */
export function openNotes(
  componentId: string,
  spec: WindowSpec | undefined,
  ledger: Ledger,
  draft: StateDraft,
): WindowNotes | undefined {
  const stored = ledger.notes.windows;
  if (stored) requireVersion(`The state of the windows of "${componentId}"`, stored.v, WINDOWS_VERSION);
  const definition = spec && definitionOf(spec);
  if (definition === stored?.definition) return stored && { ...stored };
  if (ledger.timers.entries.size > 0) {
    throw new TopologyError(
      `The state of "${componentId}" holds ${stored ? `open ${stored.definition}` : 'timers'}, and the bolt now has ` +
        `${definition ?? 'no windows'}. The state is untouched. Go back until they have fired, or give the ` +
        'bolt a new id to start it empty.',
    );
  }
  if (stored) for (const key of ledger.values.entries.keys()) if (isWindowKey(key)) draft.delete(key);
  draft.exemptBytes = 0;
  return definition === undefined
    ? undefined
    : { v: WINDOWS_VERSION, definition, arrivals: 0, expiredBytes: 0 };
}
