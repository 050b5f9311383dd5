import type { Input } from './inputs.js';

/** Who feeds whom. */
export class Graph {
  readonly #inputs: ReadonlyMap<string, readonly Input[]>;
  readonly #outputs = new Map<string, { readonly boltId: string; readonly input: Input }[]>();
  readonly #backEdges = new Set<Input>();
  readonly #downstream = new Map<string, Set<string>>();

  /** Takes every component's inputs, by id. */
  constructor(inputs: ReadonlyMap<string, readonly Input[]>) {
    this.#inputs = inputs;
    for (const id of inputs.keys()) this.#outputs.set(id, []);
    for (const [boltId, list] of inputs) {
      for (const input of list) this.#outputs.get(input.source)!.push({ boltId, input });
    }
    this.#findBackEdges();
  }

  inputsOf(id: string): readonly Input[] {
    return this.#inputs.get(id)!;
  }

  /** Nearest first. It holds `id` itself only if that is on a cycle. */
  downstreamOf(id: string): ReadonlySet<string> {
    let found = this.#downstream.get(id);
    if (!found) {
      found = new Set(this.#outputs.get(id)!.map(({ boltId }) => boltId));
      for (const next of found) for (const { boltId } of this.#outputs.get(next)!) found.add(boltId);
      this.#downstream.set(id, found);
    }
    return found;
  }

  /** Every cycle has at least one such input, and without them there is no cycle. */
  isBackEdge(input: Input): boolean {
    return this.#backEdges.has(input);
  }

  #findBackEdges(): void {
    const visited = new Set<string>();
    const path = new Set<string>();
    const visit = (id: string): void => {
      if (visited.has(id)) return;
      visited.add(id);
      path.add(id);
      for (const { boltId, input } of this.#outputs.get(id)!) {
        if (path.has(boltId)) this.#backEdges.add(input);
        else visit(boltId);
      }
      path.delete(id);
    };
    // Starting at the sources makes "back" mean against the flow of tuples.
    for (const [id, inputs] of this.#inputs) if (inputs.length === 0) visit(id);
    for (const id of this.#inputs.keys()) visit(id);
  }
}
