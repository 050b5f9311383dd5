import type { Command } from './command.js';

interface Entry {
  readonly summary: string;
  /** Lazy, so that a command loads only what it uses. */
  load(): Promise<{ readonly command: Command }>;
}

export const COMMANDS: Readonly<Record<string, Entry>> = {
  run: {
    summary: 'Run a topology on this machine, against mocks of AWS',
    load: () => import('./commands/run.js'),
  },
  plan: {
    summary: "Show a topology's graph, its queues and what it costs when idle",
    load: () => import('./commands/plan.js'),
  },
};
