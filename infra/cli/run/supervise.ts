import { setFlagsFromString } from 'node:v8';
import type { Config } from '../../../shared/api/context.js';
import { TopologyError } from '../../../shared/api/errors.js';
import type { StormTopology } from '../../../shared/api/topology.js';
import { startLocalRun, type LocalRun } from '../../local/local-run.js';
import type { Feeding } from './feeding.js';
import { showProgress } from './progress-line.js';
import { statusOf, summaryOf } from './summary.js';

export interface Outcome {
  readonly run: LocalRun;
  readonly summary: string;
  /** Ctrl-C ended it before it had drained. */
  readonly interrupted: boolean;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** A launcher such as npm passes on a Ctrl-C that the terminal has delivered already. */
const SAME_KEYPRESS_MS = 200;

/**
 * Runs a topology for a person at a shell: until it is dry if `drain`, or else until Ctrl-C.
 * Worker threads load it from `entry`.
 */
export async function supervise(
  topology: StormTopology,
  conf: Config,
  drain: boolean,
  entry: string,
  feeding?: Feeding,
): Promise<Outcome> {
  // Left alone, V8 lets the heap grow to four times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=40');
  const startedMs = performance.now();
  const elapsedMs = (): number => performance.now() - startedMs;
  const run = startLocalRun(topology, {
    conf,
    entry,
    virtualTime: drain,
    startTime: Date.now(),
    chargeCompute: drain,
  });
  const endProgress = showProgress(() => statusOf(run, elapsedMs()));
  try {
    const fed = feeding?.start(run) ?? Promise.resolve();
    if (!drain) {
      const interruption = nextStopSignal(0);
      process.stderr.write('Running. Press Ctrl-C to stop.\n');
      await Promise.race([Promise.all([fed, run.advance(Infinity)]), interruption]);
      feeding?.stop();
    }
    const quit = nextStopSignal(drain ? 0 : SAME_KEYPRESS_MS);
    if (!drain) process.stderr.write('Draining. Press Ctrl-C again to quit now.\n');
    const interrupted = await Promise.race([
      fed.then(() => run.drain()).then(() => false),
      quit.then(() => true),
    ]);
    if (!interrupted) await Promise.race([run.stop(), quit]);
    return { run, interrupted, summary: await summaryOf(run, elapsedMs()) };
  } catch (error) {
    throw explained(run, error);
  } finally {
    feeding?.stop();
    endProgress();
  }
}

/** After it, a signal has its usual effect again, so that nothing can make the process deaf. */
function nextStopSignal(ignoreForMs: number): Promise<void> {
  const fromMs = performance.now() + ignoreForMs;
  return new Promise((resolve) => {
    const listener = (): void => {
      if (performance.now() < fromMs) return;
      resolve();
      setImmediate(() => STOP_SIGNALS.forEach((signal) => process.off(signal, listener)));
    };
    for (const signal of STOP_SIGNALS) process.on(signal, listener);
  });
}

/** A task's own exception is told as one message, with the place where it was thrown. */
function explained(run: LocalRun, error: unknown): unknown {
  if (error instanceof TopologyError) return error;
  const report = run.errors().find((each) => each.error === error);
  if (!report) return error;
  const thrownAt = (error instanceof Error && /\n\s+at .*/.exec(error.stack ?? '')?.[0]) || '';
  return new TopologyError(`"${report.component}" failed in ${report.phase}: ${String(error)}${thrownAt}`);
}
