import type { Blobs } from '../../../functions/runtime/ports.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { TimeQueue, type Entry } from '../time/time-queue.js';
import type { Meter } from './meter.js';
import { answer, requireRange } from './request.js';

/** An object in transit lives as long as the message that points to it can. */
const TRANSIT_MS = AWS_LIMITS.sqs.retentionSecs * 1000;

interface BlobsOptions {
  readonly meter: Meter;
  readonly now?: () => number;
  readonly onStored?: (key: string) => void;
}

/** S3 in memory. Given a clock, it expires the objects under `transit/`. */
export class MockBlobs implements Blobs {
  /** All that has been put under `transit/`. A local run frees those objects early, where S3 would keep them. */
  transitBytes = 0;
  readonly #objects = new Map<string, { bytes: Uint8Array; expiry: Entry<string> | undefined }>();
  readonly #expiries = new TimeQueue<string>();
  readonly #meter: Meter;
  readonly #now: () => number;
  readonly #onStored: BlobsOptions['onStored'];

  constructor({ meter, now = () => 0, onStored }: BlobsOptions) {
    this.#meter = meter;
    this.#now = now;
    this.#onStored = onStored;
  }

  put(key: string, bytes: Uint8Array): Promise<void> {
    return this.#request(key, () => {
      this.#meter.charge('s3Put');
      if (key.startsWith('transit/')) this.transitBytes += bytes.length;
      this.restore(key, bytes);
    });
  }

  get(key: string): Promise<Uint8Array | undefined> {
    return this.#request(key, () => {
      this.#meter.charge('s3Get');
      return this.#objects.get(key)?.bytes.slice();
    });
  }

  /** S3 does not bill deletes. */
  delete(key: string): Promise<void> {
    return this.#request(key, () => this.expire(key));
  }

  /** A look at every object: unbilled. */
  *entries(): Generator<[string, Uint8Array]> {
    for (const [key, { bytes }] of this.#objects) yield [key, bytes];
  }

  /** Stores an object with no request. */
  restore(key: string, bytes: Uint8Array): void {
    this.expire(key);
    const expiry = key.startsWith('transit/') ? this.#expiries.add(this.#now() + TRANSIT_MS, key) : undefined;
    this.#objects.set(key, { bytes: new Uint8Array(bytes), expiry });
    this.#onStored?.(key);
  }

  /** Removes an object with no request. */
  expire(key: string): void {
    this.#expiries.remove(this.#objects.get(key)?.expiry);
    this.#objects.delete(key);
  }

  #request<T>(key: string, work: () => T): Promise<T> {
    return answer(() => {
      requireRange("An object key's size in bytes", Buffer.byteLength(key), 1, AWS_LIMITS.s3.keyBytes);
      for (let due; (due = this.#expiries.first()) && due.atMs <= this.#now();) this.expire(due.value);
      return work();
    });
  }
}
