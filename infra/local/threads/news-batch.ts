import type { MessagePort } from 'node:worker_threads';
import { afterMicrotasks } from '../time/own-timers.js';
import type { News } from './protocol.js';

/**
 * A worker's news, posted when no microtask is left. So the main thread never sees a handler between
 * the end of one wait and the start of the next, and never takes it for idle.
 */
export class NewsBatch {
  /** Runs before each post, and may add to it. */
  beforePost = (): void => {};
  readonly #port: MessagePort;
  #news: News[] = [];
  #planned = false;

  constructor(port: MessagePort) {
    this.#port = port;
    // The order under way stays unfinished, so that the clock waits until the exit is known.
    process.on('exit', () => port.postMessage(this.#news.filter(({ type }) => type !== 'done')));
  }

  add(news: News): void {
    this.#news.push(news);
    this.plan();
  }

  readonly plan = (): void => {
    if (this.#planned) return;
    this.#planned = true;
    afterMicrotasks(this.#post);
  };

  /** Node's own way from a worker to the terminal lags, and loses what is left when the worker ends. */
  carry(stream: 'stdout' | 'stderr'): void {
    process[stream].write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
      const encoding = typeof rest[0] === 'string' ? (rest[0] as BufferEncoding) : undefined;
      const bytes = new Uint8Array(typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);
      this.add({ type: 'output', stream, bytes });
      for (const callback of rest) if (typeof callback === 'function') process.nextTick(callback, null);
      return true;
    };
  }

  readonly #post = (): void => {
    this.beforePost();
    const news = this.#news;
    this.#news = [];
    this.#planned = false;
    if (news.length > 0) this.#port.postMessage(news);
  };
}
