import { EXIT, STOP_SIGNALS } from './program.js';

/** Lets `work` put things back before a Ctrl-C ends the command. Resolves to the exit code. */
export async function interruptible(work: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const name of STOP_SIGNALS) process.on(name, abort);
  try {
    const code = await work(controller.signal);
    return controller.signal.aborted ? EXIT.interrupted : code;
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, abort);
  }
}
