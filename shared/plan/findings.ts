import { inspect } from 'node:util';
import { TopologyError } from '../api/errors.js';

/** Collects what is wrong with a topology, so that its author hears all of it at once. */
export class Findings {
  readonly #problems = new Set<string>();
  readonly #warnings = new Set<string>();
  readonly #knowsDeployer: boolean;

  constructor({ knowsDeployer }: { knowsDeployer: boolean }) {
    this.#knowsDeployer = knowsDeployer;
  }

  refuse(problem: string): void {
    this.#problems.add(problem);
  }

  /** For a problem that the deployer's configuration could cure: it counts only once that is known. */
  refuseAtDeployment(problem: string): void {
    if (this.#knowsDeployer) this.refuse(problem);
  }

  warn(warning: string): void {
    this.#warnings.add(warning);
  }

  get warnings(): string[] {
    return [...this.#warnings];
  }

  throwIfRefused(): void {
    const [first, ...others] = this.#problems;
    if (first === undefined) return;
    if (others.length === 0) throw new TopologyError(first);
    const heading = `The topology has ${this.#problems.size} problems:`;
    throw new TopologyError([heading, first, ...others].join('\n  - '));
  }
}

/** A user's value, short and on one line, for a message. */
export function show(value: unknown): string {
  if (typeof value === 'string')
    return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}...` : value);
  return inspect(value, { depth: 0, breakLength: Infinity, maxArrayLength: 8, maxStringLength: 40 });
}

export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : show(error);
  return /[.?!]$/.test(message) ? message : `${message}.`;
}
