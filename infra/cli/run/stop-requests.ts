import { EXIT, STOP_SIGNALS } from '../program.js';

/** A launcher such as npm passes on a Ctrl-C that the terminal has delivered already. */
const SAME_KEYPRESS_MS = 200;

/** The first request asks for an orderly end, and the second for one now. A third ends the process. */
export class StopRequests {
  readonly #resolvers: (() => void)[] = [];
  readonly first = new Promise<void>((resolve) => this.#resolvers.push(resolve));
  readonly second = new Promise<void>((resolve) => this.#resolvers.push(resolve));
  /** The run ends only to make room for the next, and nobody has pressed a key. */
  restarting = false;

  get requested(): boolean {
    return this.#resolvers.length < 2;
  }

  request(): void {
    const resolve = this.#resolvers.shift();
    if (!resolve) process.exit(EXIT.interrupted);
    resolve();
  }
}

export function stopsFromSignals(): StopRequests {
  const stops = new StopRequests();
  let lastAtMs = -Infinity;
  const listener = (): void => {
    if (performance.now() - lastAtMs < SAME_KEYPRESS_MS) return;
    lastAtMs = performance.now();
    stops.request();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return stops;
}
