// Runs a sink that must store each row exactly once, in files that can only be written whole.
//
// Rows gather in the task's state, where they commit with their ids. When a file is full or old, a commit seals it.
// Invariant: a file is written out only by a later pass, which found it sealed in the log. So every write of a file,
// a repeat or a stale step's too, has the same name and the same rows.
import { createHash } from 'node:crypto';
import { isThenable } from '../../shared/base/thenable.js';
import { KeyRouter } from '../../shared/groupings/key-router.js';
import { NAME_DIGITS } from '../../shared/plan/names.js';
import { requireVersion } from '../../shared/wire/bytes.js';
import { mapKeyOf, valueOfMapKey } from '../../shared/wire/keys.js';
import type { InboundTuple } from '../execute/inbound-tuple.js';
import type { OperatorResult } from '../execute/operator.js';
import type { Pass } from '../execute/pass.js';
import { ABSENT } from '../log/keyspace.js';
import { UserState } from '../log/user-state.js';
import { nextLookMs } from '../progress/wake-ups.js';
import { fireAll, type Firing } from './firing.js';
import { StatefulOperator } from './stateful-operator.js';

/** What one firing writes out, side by side. A file that is larger goes alone. */
const AT_ONCE = { files: 25, bytes: 8 * 2 ** 20 };
/** When open files take this share of the state's limit, all are sealed, so that input seldom has to wait for room. */
const CROWDED_SHARE = 0.5;
const FILE_VERSION = 1;

export interface StagedRow {
  /** Rows share a file only if they are equal in this. It is stored, so it must say all that writing the file needs. */
  readonly destination: string;
  readonly row: unknown;
  readonly sizeBytes: number;
}

export interface TwoPhaseSink {
  readonly rolling: { readonly bytes: number; readonly ms: number };
  /** What `execute` has made of a tuple. A subclass's may have left it out. */
  readonly staged: WeakMap<object, StagedRow>;
  /** May be called again with the same arguments. */
  writeFile(destination: string, name: string, rows: unknown[]): Promise<void>;
}

/**
 * The key of a file's header, and of its timer: when to seal it, or to write it out. Its rows lie in chunks, under
 * `[name, route, index]`. The route is that of its first tuple, so that a rescale keeps all of it in one task.
 */
type FileKey = readonly [name: string, route: readonly unknown[]];

interface Header {
  readonly version: number;
  readonly destination: string;
  sizeBytes: number;
  chunks: number;
  sealedAtMs?: number;
}

interface StagedFile {
  readonly key: FileKey;
  readonly header: Header;
  /** The rows that this pass has added. They are stored as one chunk. */
  readonly rows: unknown[];
  dueMs: number;
  status: 'stored' | 'changed' | 'written';
}

export class TwoPhaseOperator extends StatefulOperator {
  readonly #invocation = this.scope.step.invocation;
  readonly #state = new UserState({ componentId: this.task.componentId, draft: this.scope.draft });
  readonly #files = [...this.scope.log.ledger.timers.entries].map(([key, dueMs]) =>
    this.#load(valueOfMapKey(key) as FileKey, dueMs as number),
  );
  /** Those that the log has as sealed. */
  readonly #sealed = this.#files.filter(isSealed);
  /** By destination. A rescale may bring a second file of one, which then only waits for its time. */
  readonly #open = new Map(
    this.#files.filter((file) => !isSealed(file)).map((file) => [file.header.destination, file]),
  );
  #stagedBytes = 0;

  get #sink(): TwoPhaseSink {
    return this.task.bolt as unknown as TwoPhaseSink;
  }

  override process(tuple: InboundTuple): unknown {
    if (!tuple.block.isData) return undefined;
    const result = this.task.execute(tuple);
    return isThenable(result) ? result.then(() => this.#add(tuple)) : this.#add(tuple);
  }

  #add(tuple: InboundTuple): void {
    const { draft } = this.scope;
    const staged = this.#sink.staged.get(tuple);
    if (!staged || tuple.settled) return;
    // An empty state takes any row, or one that is larger than the limit would wait for ever.
    if (this.#files.length > 0 && draft.sizeBytes + this.#stagedBytes > draft.limitBytes)
      throw draft.refuseAsFull();
    const file = this.#open.get(staged.destination) ?? this.#begin(tuple, staged.destination);
    file.rows.push(staged.row);
    file.status = 'changed';
    file.header.sizeBytes += staged.sizeBytes;
    this.#stagedBytes += staged.sizeBytes;
    if (file.header.sizeBytes >= this.#sink.rolling.bytes) this.#seal(file);
  }

  fire(pass: Pass): Promise<void> {
    return fireAll(this.scope, pass, this.#firings());
  }

  override conclude({ controls }: Pass): Promise<OperatorResult> {
    const { draft, log } = this.scope;
    const nowMs = this.#invocation.now();
    const files = this.#files.filter(({ status }) => status !== 'written');
    const open = files.filter((file) => !isSealed(file));
    const openBytes = open.reduce((sum, { header }) => sum + header.sizeBytes, 0);
    const isCrowded =
      draft.shortage !== undefined ||
      openBytes > CROWDED_SHARE * this.#invocation.component.settings.maxStateBytes;
    const sealsAll = isCrowded || controls.some(({ kind }) => kind === 'flush');
    for (const file of open) if (sealsAll || file.dueMs <= nowMs) this.#seal(file);

    // `#add` has kept to the limit, and its tuples can no longer be refused.
    draft.limitBytes = Infinity;
    for (const file of this.#files) this.#store(file);
    const earliestMs = log.ledger.timers.earliestMs(draft.timers);
    const dueMs = this.opened
      ? earliestMs
      : Math.max(earliestMs, nextLookMs(Math.min(earliestMs, nowMs), nowMs));
    const unemitted = { open: files.some(isSealed), settled: undefined, caughtUpAtMs: Infinity };
    return Promise.resolve({ dueMs, relief: { atMs: dueMs }, unemitted });
  }

  #load(key: FileKey, dueMs: number): StagedFile {
    const header = this.#state.get(key) as Header;
    requireVersion("A sink's file", header.version, FILE_VERSION);
    return { key, header, rows: [], dueMs, status: 'stored' };
  }

  /** A file is named after its first tuple. That id may recur after a reset or in another topology, so the time and the task count too. */
  #begin(tuple: InboundTuple, destination: string): StagedFile {
    const { environment, component, origin, plan } = this.#invocation;
    const nowMs = Math.floor(this.#invocation.now());
    const digest = createHash('sha256')
      .update([plan.settings.name, origin, tuple.id, nowMs].join())
      .digest('hex');
    const file: StagedFile = {
      key: [digest.slice(0, NAME_DIGITS), new KeyRouter(environment.topology, component).ofTuple(tuple)],
      header: { version: FILE_VERSION, destination, sizeBytes: 0, chunks: 0 },
      rows: [],
      dueMs: nowMs + this.#sink.rolling.ms,
      status: 'changed',
    };
    this.#files.push(file);
    this.#open.set(destination, file);
    return file;
  }

  #seal(file: StagedFile): void {
    file.dueMs = file.header.sealedAtMs = this.#invocation.now();
    file.status = 'changed';
    this.#open.delete(file.header.destination);
  }

  *#firings(): Generator<Firing, void> {
    const due = this.#sealed.filter(({ dueMs }) => dueMs <= this.#invocation.now());
    while (due.length > 0) {
      let bytes = 0;
      const beyond = due.findIndex(
        ({ header }, at) => at === AT_ONCE.files || (bytes += header.sizeBytes) > AT_ONCE.bytes,
      );
      const files = due.splice(0, beyond < 0 ? due.length : Math.max(beyond, 1));
      yield {
        name: ['file', files[0]!.key[0], files[0]!.dueMs],
        subject: undefined,
        call: () => Promise.all(files.map((file) => this.#write(file))),
        settle: () => this.#postpone(files.filter(({ status }) => status !== 'written')),
      };
    }
  }

  async #write(file: StagedFile): Promise<void> {
    const rows = chunkKeysOf(file).flatMap((key) => this.#state.get(key) as unknown[]);
    try {
      await this.#sink.writeFile(file.header.destination, file.key[0], rows);
      file.status = 'written';
    } catch (error) {
      this.task.reportError(error);
    }
  }

  /** A file is never given up: its tuples are acked, so nobody else has its rows. */
  #postpone(files: readonly StagedFile[]): void {
    for (const file of files) {
      file.dueMs = nextLookMs(file.header.sealedAtMs!, this.#invocation.now());
      file.status = 'changed';
    }
  }

  #store(file: StagedFile): void {
    const { key, header, rows, status } = file;
    if (status === 'stored') return;
    if (status === 'written')
      for (const each of [key, ...chunkKeysOf(file)]) this.scope.draft.delete(mapKeyOf(each));
    else {
      if (rows.length > 0) this.#state.put([...key, header.chunks++], rows);
      this.#state.put(key, header);
    }
    this.scope.draft.timers.write(mapKeyOf(key), status === 'written' ? ABSENT : file.dueMs);
  }
}

function isSealed({ header }: StagedFile): boolean {
  return header.sealedAtMs !== undefined;
}

function chunkKeysOf({ key, header }: StagedFile): unknown[] {
  return Array.from({ length: header.chunks }, (_, index) => [...key, index]);
}
