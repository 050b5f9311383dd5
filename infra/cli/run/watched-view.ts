import { EventEmitter, once } from 'node:events';
import { performance } from 'node:perf_hooks';
import type { Query, Question } from '../../ui/questions.js';
import { isOver, type Snapshot } from '../../ui/snapshot.js';
import { clip } from '../../ui/text.js';
import { unloadedSnapshot } from '../../ui/unloaded.js';
import type { PageQuestion, News } from './watch-channel.js';

const PATIENCE_MS = 5000;
const RUN_IS_OVER = 'The run is over. The next one starts when the source changes.';
const SILENT = 'The run does not answer: its code may be in a long or endless loop.';

/** The live view under --watch. It passes questions on to the current run, and speaks for one that cannot. */
export class WatchedView {
  #latest = unloadedSnapshot();
  #heardAtMs = Infinity;
  readonly #replies = new EventEmitter().setMaxListeners(Infinity);
  #send: ((asked: PageQuestion) => void) | undefined;
  #failure: string | undefined;
  #questions = 0;

  get snapshot(): Snapshot {
    if (performance.now() - this.#heardAtMs < PATIENCE_MS) return this.#latest;
    return { ...this.#latest, phase: 'silent', notices: [`${SILENT} These are its last figures.`] };
  }

  begin(send: (asked: PageQuestion) => void): void {
    this.#send = send;
    this.#failure = undefined;
    this.#latest = unloadedSnapshot();
  }

  hear({ files, failure, crash, reply, snapshot }: News): void {
    this.#failure ??= failure ?? (crash && `The run has crashed. ${crash}`);
    if (files ?? snapshot) this.#heardAtMs = performance.now();
    this.#latest = snapshot ?? this.#latest;
    if (reply) this.#replies.emit(String(reply.number), reply);
  }

  /** The run's process has gone. */
  end(code: number): void {
    [this.#send, this.#heardAtMs] = [undefined, Infinity];
    if (isOver(this.#latest)) return;
    const failure =
      this.#failure ?? `The run's process has exited with code ${code}. The terminal may say why.`;
    const caveats =
      this.#latest.components.length > 0 ? ['The figures are from up to a second before that.'] : [];
    this.#latest = { ...this.#latest, phase: 'failed', notices: [clip(failure), ...caveats] };
  }

  async ask(question: Question, query: Query): Promise<unknown> {
    if (question === 'snapshot') return this.snapshot;
    if (!this.#send) throw new Error(RUN_IS_OVER);
    const number = this.#questions++;
    this.#send({ number, question, query });
    const replied = once(this.#replies, String(number), { signal: AbortSignal.timeout(PATIENCE_MS) });
    const [{ answer, error }] = (await replied.catch(() => [
      { error: this.#send ? SILENT : RUN_IS_OVER },
    ])) as [NonNullable<News['reply']>];
    if (error !== undefined) throw new Error(error);
    return answer;
  }
}
