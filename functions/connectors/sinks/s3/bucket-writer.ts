import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { PermanentError } from '../../../../shared/base/errors.js';
import type { Tuple } from '../../../../shared/model/tuple.js';
import { AWS_LIMITS } from '../../../../shared/plan/aws-limits.js';
import { mapLimited } from '../../../runtime/collections.js';
import type { Delivery } from '../delivery.js';
import { toJson } from '../json.js';
import type { Entry, Writer } from '../sink-bolt.js';
import type { BucketTarget } from '../targets.js';
import { folderOf } from './folder.js';

const MAX_OPEN_REQUESTS = 25;
const NAME_DIGITS = 32;
const PLAIN = {
  extension: '.jsonl',
  contentType: 'application/x-ndjson',
  pack: (bytes: Buffer): Buffer => bytes,
};
const GZIP = { extension: '.jsonl.gz', contentType: 'application/gzip', pack: gzipSync };

export interface Layout {
  /** Empty, or ending in a slash. */
  readonly prefix: string;
  readonly partitionBy: readonly string[];
  readonly gzip: boolean;
}

type Line = Entry<string>;

/**
 * The same tuples in any order give the same name, so a retry overwrites. Their text counts as well,
 * or a spout that uses a message id twice would overwrite other rows.
 */
function nameOf(lines: readonly Line[]): string {
  const hash = createHash('sha256');
  for (const line of lines.map(({ tuples, payload }) => tuples[0]!.id + payload).sort()) hash.update(line);
  return hash.digest('hex').slice(0, NAME_DIGITS);
}

export class BucketWriter implements Writer<string> {
  readonly limits = { rows: 50_000, bytes: 8 * 2 ** 20, groups: 250 };
  readonly #target: BucketTarget;
  readonly #layout: Layout;
  readonly #format: typeof PLAIN;

  constructor(target: BucketTarget, layout: Layout) {
    this.#target = target;
    this.#layout = layout;
    this.#format = layout.gzip ? GZIP : PLAIN;
  }

  encode(tuple: Tuple): Line {
    const folder = this.#layout.prefix + folderOf(tuple, this.#layout.partitionBy);
    const keyBytes = Buffer.byteLength(folder) + NAME_DIGITS + this.#format.extension.length;
    if (keyBytes > AWS_LIMITS.s3.keyBytes) {
      throw new PermanentError(
        `The row's object key would take ${keyBytes} bytes, and S3 allows 1024. Partition by shorter values.`,
      );
    }
    const line = `${toJson(tuple.record)}\n`;
    return { payload: line, tuples: [tuple], group: folder, sizeBytes: Buffer.byteLength(line) };
  }

  async write(folders: readonly (readonly Line[])[], delivery: Delivery): Promise<void> {
    const { extension, contentType, pack } = this.#format;
    await mapLimited(folders, MAX_OPEN_REQUESTS, (lines) => {
      const key = lines[0]!.group + nameOf(lines) + extension;
      const bytes = pack(Buffer.from(lines.map(({ payload }) => payload).join('')));
      const object = { payload: key, tuples: lines.flatMap(({ tuples }) => tuples) };
      return delivery.send([object], (_, signal) => this.#target.put(key, bytes, contentType, signal));
    });
  }
}
