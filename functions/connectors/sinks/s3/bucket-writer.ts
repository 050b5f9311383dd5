import { createHash } from 'node:crypto';
import type { Tuple } from '../../../../shared/model/tuple.js';
import { NAME_DIGITS } from '../../../../shared/plan/names.js';
import { mapLimited } from '../../../runtime/collections.js';
import type { Delivery } from '../delivery.js';
import { toJson } from '../json.js';
import type { Entry, Writer } from '../sink-bolt.js';
import type { BucketTarget } from '../targets.js';
import type { JsonLines } from './json-lines.js';
import type { Layout } from './layout.js';

const MAX_OPEN_REQUESTS = 25;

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
  readonly #format: JsonLines;

  constructor(target: BucketTarget, layout: Layout, format: JsonLines) {
    this.#target = target;
    this.#layout = layout;
    this.#format = format;
  }

  encode(tuple: Tuple): Line {
    const folder = this.#layout.folderOf(tuple, this.#format.extension);
    const line = `${toJson(tuple.record)}\n`;
    return { payload: line, tuples: [tuple], group: folder, sizeBytes: Buffer.byteLength(line) };
  }

  async write(folders: readonly (readonly Line[])[], delivery: Delivery): Promise<void> {
    const { extension, contentType } = this.#format;
    await mapLimited(folders, MAX_OPEN_REQUESTS, (lines) => {
      const key = lines[0]!.group + nameOf(lines) + extension;
      const bytes = this.#format.pack(lines.map(({ payload }) => payload));
      const object = { payload: key, tuples: lines.flatMap(({ tuples }) => tuples) };
      return delivery.send([object], (_, signal) => this.#target.put(key, bytes, contentType, signal));
    });
  }
}
