/** Whether user code has returned something to wait for. Awaiting every result would cost each tuple a promise. */
export function isThenable(result: unknown): result is PromiseLike<unknown> {
  return typeof (result as PromiseLike<unknown> | null | undefined)?.then === 'function';
}
