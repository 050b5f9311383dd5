import { TopologyError } from '../base/errors.js';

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
