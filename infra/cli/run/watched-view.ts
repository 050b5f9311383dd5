import type { Query, Question } from '../../ui/questions.js';
import type { Snapshot } from '../../ui/snapshot.js';
import { clip } from '../../ui/text.js';
import { unloadedSnapshot } from '../../ui/unloaded.js';
import type { Asked, News } from './watch-channel.js';

const RUN_IS_OVER = 'The run is over. The next one starts when the source changes.';

type Reply = NonNullable<News['reply']>;

/** The live view under --watch. It passes questions on to the current run, and speaks for one that cannot. */
export class WatchedView {
  /** The latest figures, or why there are none. */
  last: Snapshot = unloadedSnapshot();
  readonly #unanswered = new Map<number, (reply: Reply) => void>();
  #send: ((asked: Asked) => void) | undefined;
  #isShown = false;
  #failure: string | undefined;
  #questions = 0;

  begin(send: (asked: Asked) => void): void {
    this.#send = send;
    this.#failure = undefined;
    this.last = unloadedSnapshot();
  }

  hear({ failure, crash, isShown, reply, last }: News): void {
    this.#failure ??= failure ?? (crash && `The run has crashed. ${crash}`);
    this.#isShown ||= isShown ?? false;
    if (last) [this.last, this.#isShown] = [last, false];
    if (reply) this.#unanswered.get(reply.number)?.(reply);
  }

  /** The run's process has gone. */
  end(code: number): void {
    this.#isShown = false;
    if (this.last.phase !== 'ended' && this.last.phase !== 'failed') {
      const failure =
        this.#failure ?? `The run's process has exited with code ${code}. The terminal may say why.`;
      this.last = { ...this.last, phase: 'failed', notices: [clip(failure)] };
    }
    for (const [number, resolve] of this.#unanswered) resolve({ number, error: RUN_IS_OVER });
  }

  async ask(question: Question, query: Query): Promise<unknown> {
    const { answer, error } = this.#isShown
      ? await this.#pass(question, query)
      : { answer: undefined, error: RUN_IS_OVER };
    if (error !== undefined && (question !== 'snapshot' || this.#isShown)) throw new Error(error);
    if (question !== 'snapshot') return answer;
    if (this.#isShown) this.last = answer as Snapshot;
    return this.last;
  }

  #pass(question: Question, query: Query): Promise<Reply> {
    const number = this.#questions++;
    return new Promise<Reply>((resolve) => {
      this.#unanswered.set(number, resolve);
      this.#send?.({ number, question, query });
    }).finally(() => this.#unanswered.delete(number));
  }
}
