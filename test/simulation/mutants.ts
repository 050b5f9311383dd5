// Ways to break the engine, each of which the simulation must notice. `find` must occur once in `file`.
export const MUTANTS = [
  {
    name: 'send before the checksum is put',
    file: 'functions/acker/acker.ts',
    find: "return (await this.#ports.acker.create(checksumKey(id), item)) === 'stored';",
    replace: 'this.#ports.acker.create(checksumKey(id), item).catch(() => {}); return true;',
  },
  {
    name: 'XOR every finish in, instead of adding it to a set',
    file: 'functions/acker/acker.ts',
    find: 'const done = [...new Set(finished.map((edge) => edge.id))];',
    // Base64 ignores the padding, so these are distinct members with the same bits.
    replace:
      "const done = finished.map((edge) => edge.id + '='.repeat(1 + (this.#ports.random.next() % 500)));",
  },
  {
    name: 'note a failure after its edge is finished',
    file: 'functions/bolt/roots.ts',
    find: 'invocation.acker.fail(notes)',
    replace: 'void invocation.ports.clock.sleep(40).then(() => invocation.acker.fail(notes)).catch(() => {})',
  },
  {
    name: 'no continuation edge after a partial send',
    file: 'functions/bolt/stateless.ts',
    find: 'const continued = continues && parents.length > 0;',
    replace: 'const continued = false; if (continues) this.#open.push(...parents);',
  },
  {
    name: 'go upward before an item balances',
    file: 'functions/acker/acker.ts',
    find: 'checksum?.balanced ? checksum.parents : []',
    replace: 'checksum?.parents ?? []',
  },
  {
    name: 'forget all but the first anchor',
    file: 'functions/bolt/gathering.ts',
    find: 'more.length === 0 ? anchor : joined(anchor, more)',
    replace: 'anchor',
  },
  {
    name: 'take a missing root for a finished one',
    file: 'functions/replay/flight.ts',
    find: "if (!root) return failRest('Timed out: the record of its batch has expired.');",
    replace: 'if (!root) return { failures, landed: true, latencyMs: 1 };',
  },
  {
    name: 'ack a redelivery without the failures that its commit recorded',
    file: 'functions/bolt/transaction.ts',
    find: 'this.earlierFailures.set(job, receipt.failures)',
    replace: 'void 0',
  },
  {
    name: "commit a spout's offset while its batch is on its way",
    file: 'functions/spout/checkpoints.ts',
    find: '!(cut.parcel && isFlying(cut.parcel))',
    replace: 'true',
  },
  {
    name: 'forget an id by its age alone',
    file: 'functions/timers/repeats.ts',
    find: 'if (senders.length === 0) return this.#isOld(received);',
    replace: 'if (true) return this.#isOld(received);',
  },
  {
    name: 'refuse a replay before its id is looked up, and forget ids by age when they fill the state',
    file: 'functions/bolt/execution.ts',
    find: 'if (this.effects.isRepeat(tuple)) return;',
    replace: 'if (!this.effects.refusalOf(tuple) && this.effects.isRepeat(tuple)) return;',
  },
  {
    name: "count a fired window's tuples towards the limit",
    file: 'functions/state/state-draft.ts',
    find: ' - this.exemptBytes;',
    replace: ';',
  },
  {
    name: 'let the input that is ahead fill the state',
    file: 'functions/windows/watermark.ts',
    find: 'if (!root || !this.#clock.isAhead(name, root, atMs, earliestDueMs))',
    replace: 'if (true)',
  },
];
