import { inspect } from 'node:util';
import { TopologyError } from '../../../shared/base/errors.js';
import { checkOptionNames } from '../../../shared/model/option-names.js';

/** What goes wrong in a local run. Each is a probability from 0 to 1, except `clockSkewMs`. */
export interface Faults {
  /** Per message: it comes again, as a redelivery or as a second copy. */
  readonly duplicate?: number;
  /** Per message: it comes late, by up to two message timeouts. */
  readonly delay?: number;
  /** Per message: the send succeeds but does not accept it. */
  readonly partialSend?: number;
  /** Per invocation: the process dies just before or after one of its requests lands. */
  readonly crash?: number;
  /** Per invocation: it stops at one of its requests and times out. */
  readonly hang?: number;
  /** Per invocation: it stalls past its timeout, then goes on beside its retry. */
  readonly zombie?: number;
  /** Per invocation: its environment is dropped afterwards. Environments also change tasks. */
  readonly recycle?: number;
  /** Per request: it is rejected and has no effect. */
  readonly throttle?: number;
  /** Per request: it takes effect and is rejected all the same. */
  readonly lostReply?: number;
  /** Per use of an acker item: the item has vanished. */
  readonly expire?: number;
  /** Each environment's clock is wrong by up to this much, either way. */
  readonly clockSkewMs?: number;
}

const NO_FAULTS: Required<Faults> = {
  duplicate: 0,
  delay: 0,
  partialSend: 0,
  crash: 0,
  hang: 0,
  zombie: 0,
  recycle: 0,
  throttle: 0,
  lostReply: 0,
  expire: 0,
  clockSkewMs: 0,
};

export function resolveFaults(faults: Faults = {}): Required<Faults> {
  checkOptionNames('fault', faults, Object.keys(NO_FAULTS));
  const given = Object.entries(faults).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    const [valid, wanted] =
      name === 'clockSkewMs'
        ? [Number.isSafeInteger(value) && value >= 0, 'a whole number of milliseconds, 0 or more']
        : [typeof value === 'number' && value >= 0 && value <= 1, 'a probability from 0 to 1'];
    if (!valid) throw new TopologyError(`The fault "${name}" must be ${wanted}, but is ${inspect(value)}.`);
  }
  return { ...NO_FAULTS, ...Object.fromEntries(given) };
}

/** The rejection of a request that a fault hit. It was asked for, so it is not printed. */
export class InjectedFault extends Error {
  override readonly name: string = 'InjectedFault';
}
