// What makes a function a well-behaved command: its exit code, its errors and its pipes.
import { inspect } from 'node:util';
import { TopologyError } from '../../shared/base/errors.js';
import { printable } from '../common/text.js';

/** The command line is wrong. */
export class UsageError extends Error {
  override readonly name: string = 'UsageError';
}

export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Ends the process with the code that `main` resolves to, whatever timers user code has left running. */
export async function runProgram(main: () => Promise<number>): Promise<never> {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has all that it wants.
    process.exit(
      error.code === 'EPIPE' ? EXIT.ok : report(new TopologyError(`Cannot write: ${error.message}`)),
    );
  });
  process.stderr.on('error', () => undefined);
  const code = await main().catch(report);
  await Promise.all(
    [process.stdout, process.stderr].map((out) => new Promise((done) => out.write('', done))),
  );
  process.exit(code);
}

/** Only the unexpected gets a stack. */
function report(error: unknown): number {
  const known = error instanceof UsageError || error instanceof TopologyError;
  // A message may quote stored data or a service's answer.
  const text = (known ? error.message : inspect(error)).replace(/[^\n\t]+/g, printable);
  process.stderr.write(`stormless: ${text}\n`);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}
