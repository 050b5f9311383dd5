// Where in the user's code a step was written, for its errors to point at.
import { TopologyError } from '../../base/errors.js';
import { show } from '../../base/show.js';
import { extentOf } from '../../base/sizes.js';
import { editDistance } from '../../base/suggest.js';
import { checkOptionNames } from '../../model/option-names.js';

const OWN_FRAME = /[\\/]shared[\\/]streams[\\/]|\(<anonymous>\)/;

export class Site {
  /** Its stack is read only when it is needed, since that costs a cold start the source map. */
  readonly #mark = new Error();

  constructor(readonly method: string) {}

  /** As in `topology.ts:12`. */
  get place(): string {
    const frame = this.#mark.stack
      ?.split('\n')
      .slice(1)
      .find((line) => !OWN_FRAME.test(line));
    return /([^\\/( ]+:\d+):\d+\)?$/.exec(frame ?? '')?.[1] ?? 'an unknown line';
  }

  /** Begins a sentence. */
  get title(): string {
    return `${this.method}() at ${this.place}`;
  }

  /** `problem` follows the title. */
  error(problem: string): TopologyError {
    return new TopologyError(`${this.title} ${problem}`);
  }

  require(holds: boolean, wanted: string, given: unknown): void {
    if (!holds) throw this.error(`takes ${wanted}, but was given ${show(given)}.`);
  }

  checkFunction(given: unknown, as: string = ''): void {
    this.require(typeof given === 'function', `a function${as && ` as "${as}"`}`, given);
  }

  checkOptions(options: unknown, known: readonly string[]): void {
    try {
      checkOptionNames('option', options, known, 'It');
    } catch (error) {
      throw this.error((error as Error).message.replace(/^It /, ''));
    }
  }

  /** For an object that may have members of the user's own, so that only a slip of one letter can be refused. */
  checkSpelling(given: unknown, known: readonly string[]): void {
    if (typeof given !== 'object' || given === null) return;
    for (const name of Object.keys(given)) {
      const meant = known.find(
        (each) => !(each in given) && editDistance(name.toLowerCase(), each.toLowerCase()) <= 1,
      );
      if (meant) throw this.error(`has "${name}", which it would not use. Did you mean "${meant}"?`);
    }
  }

  /** Of the option of this name. Undefined if it is not given. */
  ms(name: string, duration: unknown, least: number = 0): number | undefined {
    if (duration === undefined) return undefined;
    const extent = extentOf(duration, least);
    this.require(
      extent !== undefined && 'ms' in extent,
      `a duration such as { minutes: 5 } as "${name}"`,
      duration,
    );
    return (extent as { ms: number }).ms;
  }
}
