export interface Spent {
  readonly wallMs: number;
  /** Of all the process's threads. */
  readonly cpuMs: number;
}

export async function timed(work: () => unknown): Promise<Spent> {
  const [startMs, before] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(before);
  return { wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 };
}

export function median(values: readonly number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1]!;
}

export function medianSpent(all: readonly Spent[]): Spent {
  return { wallMs: median(all.map(({ wallMs }) => wallMs)), cpuMs: median(all.map(({ cpuMs }) => cpuMs)) };
}

/** The median of some rounds, after one that warms up. */
export async function warmTimed(rounds: number, work: () => unknown): Promise<Spent> {
  const all = [];
  for (let round = 0; round <= rounds; round++) all.push(await timed(work));
  return medianSpent(all.slice(1));
}

export function peakMb(): number {
  return process.resourceUsage().maxRSS / 1024;
}
