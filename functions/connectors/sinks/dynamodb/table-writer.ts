import { PermanentError } from '../../../../shared/base/errors.js';
import { show } from '../../../../shared/base/show.js';
import type { Tuple } from '../../../../shared/model/tuple.js';
import { AWS_LIMITS } from '../../../../shared/plan/aws-limits.js';
import { chunk, mapLimited } from '../../../runtime/collections.js';
import type { Delivery, Write } from '../delivery.js';
import type { RowKey } from '../row-key.js';
import type { Entry, Writer } from '../sink-bolt.js';
import type { TableItem, TableTarget } from '../targets.js';
import { checkVersion } from '../versions.js';
import { attributeBytes, isAtLeast, itemBytes, keyText, MAX_KEY_BYTES } from './attributes.js';
import { toItem } from './to-item.js';

const MAX_OPEN_REQUESTS = 25;

export class TableWriter implements Writer<TableItem> {
  readonly limits = { rows: 20_000, bytes: 4 * 2 ** 20, groups: 500 };
  readonly #target: TableTarget;
  readonly #key: readonly string[];
  readonly #version: string | undefined;
  readonly #keyOrigin: string;

  constructor(target: TableTarget, { fields, version, origin }: RowKey) {
    this.#target = target;
    this.#key = fields;
    this.#keyOrigin = origin;
    this.#version = version;
  }

  encode(tuple: Tuple): Entry<TableItem> {
    const item = toItem(tuple.record);
    this.#checkKey(item, tuple);
    if (this.#version !== undefined) checkVersion(this.#version, tuple.get(this.#version));
    const sizeBytes = itemBytes(item);
    if (sizeBytes > AWS_LIMITS.dynamodb.itemBytes)
      throw new PermanentError(`The row takes ${sizeBytes} bytes, and a DynamoDB item may take 400 KB.`);
    return { payload: item, tuples: [tuple], group: keyText(item, this.#key), sizeBytes };
  }

  /** DynamoDB's batches take no conditions, so versioned items go one to a request. The bill is the same. */
  async write(groups: readonly (readonly Entry<TableItem>[])[], delivery: Delivery): Promise<void> {
    const writes = groups.map((group) => this.#newestOf(group));
    const requests = chunk(writes, this.#version === undefined ? AWS_LIMITS.dynamodb.batchWriteItems : 1);
    await mapLimited(requests, MAX_OPEN_REQUESTS, (part) =>
      delivery.send(part, (items, signal) =>
        items.length > 1 ? this.#target.putAll(items, signal) : this.#put(items[0]!, signal),
      ),
    );
  }

  async #put(item: TableItem, signal: AbortSignal): Promise<void> {
    const version = this.#version;
    if (version === undefined) return void (await this.#target.put(item, undefined, signal));
    if ('N' in item[version]!) return void (await this.#target.put(item, { version, is: 'lower' }, signal));
    // DynamoDB would compare text letter by letter, and take "9" for newer than "10".
    const stored = await this.#target.read(item, version, signal);
    if (isAtLeast(stored, item[version])) return;
    if (!(await this.#target.put(item, { version, is: 'unchanged', stored }, signal)))
      throw new Error('Another writer changed the item between a read and a write.');
  }

  /** One write stands for all the rows of a key: the one that would be left had each been written in turn. */
  #newestOf(group: readonly Entry<TableItem>[]): Write<TableItem> {
    const version = this.#version;
    const { payload } = group.reduce((kept, next) =>
      version !== undefined && isAtLeast(kept.payload[version], next.payload[version]) ? kept : next,
    );
    return { payload, tuples: group.flatMap(({ tuples }) => tuples) };
  }

  #checkKey(item: TableItem, tuple: Tuple): void {
    this.#key.forEach((name, index) => {
      const value = item[name];
      const bytes = value && ('S' in value || 'N' in value || 'B' in value) ? attributeBytes(value) : 0;
      if (bytes > 0 && bytes <= MAX_KEY_BYTES[index]!) return;
      throw new PermanentError(
        `The key "${name}" is ${show(tuple.get(name))}, but must be a number, a date, ` +
          `or text or bytes of 1 to ${MAX_KEY_BYTES[index]} bytes.${this.#keyOrigin}`,
      );
    });
  }
}
