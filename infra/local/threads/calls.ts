import { fromPortable, toPortable, type Settled } from './portable.js';

/** Calls to the other thread that have yet to be answered. */
export class Calls {
  readonly #open = new Map<number, (settled: Settled) => void>();
  #made = 0;

  async make<T>(send: (call: number) => void): Promise<T> {
    const call = this.#made++;
    const settled = await new Promise<Settled>((resolve) => {
      this.#open.set(call, resolve);
      send(call);
    });
    if ('error' in settled) throw fromPortable(settled.error);
    return settled.value as T;
  }

  /** A second answer is ignored. */
  answer(call: number, settled: Settled): void {
    this.#open.get(call)?.(settled);
    this.#open.delete(call);
  }
}

/** The answering side of a call. */
export async function settle(work: () => unknown): Promise<Settled> {
  try {
    return { value: await work() };
  } catch (error) {
    return { error: toPortable(error) };
  }
}
