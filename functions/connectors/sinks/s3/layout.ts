// Where in a bucket a row goes: the options that both S3 sinks take, and the keys that follow from them.
import { PermanentError } from '../../../../shared/base/errors.js';
import type { TopologyContext } from '../../../../shared/model/context.js';
import type { Resource } from '../../../../shared/model/resource.js';
import type { Row, Tuple } from '../../../../shared/model/tuple.js';
import { AWS_LIMITS } from '../../../../shared/plan/aws-limits.js';
import { missingFields } from '../../../../shared/plan/input-fields.js';
import { NAME_DIGITS } from '../../../../shared/plan/names.js';
import type { InputStream, Need } from '../../../../shared/plan/traits.js';
import { fields, FLAG, listOf, optional, resourceLike, type FieldName } from '../options.js';
import { reach } from '../reach.js';
import type { BucketTarget } from '../targets.js';
import { folderOf } from './folder.js';

export interface S3BoltOptions<I = Row> {
  readonly bucket: Resource;
  /** The folder that holds every object. */
  readonly prefix?: string;
  /** Fields that each add a folder, as in `day=2030-01-01/`. */
  readonly partitionBy?: FieldName<I> | readonly FieldName<I>[];
  readonly gzip?: boolean;
}

const MAX_PREFIX_BYTES = 900;

function isPrefix(value: unknown): boolean {
  if (typeof value !== 'string' || Buffer.byteLength(value) > MAX_PREFIX_BYTES) return false;
  return !/^\/|\/\/|(^|\/)\.\.?(\/|$)/.test(value);
}

export const LAYOUT_RULES = {
  bucket: resourceLike('archive'),
  prefix: optional({
    holds: isPrefix,
    wanted: `a folder such as "logs/web", of up to ${MAX_PREFIX_BYTES} bytes, with no part that is empty, "." or ".."`,
  }),
  partitionBy: fields(0, Infinity, "a field's name, or a list of different ones"),
  gzip: optional(FLAG),
};

export class Layout {
  readonly #bucket: Resource;
  /** Empty, or ending in a slash. */
  readonly #prefix: string;
  readonly #partitionBy: readonly string[];

  constructor({
    bucket,
    prefix = '',
    partitionBy,
  }: Pick<S3BoltOptions, 'bucket' | 'prefix' | 'partitionBy'>) {
    this.#bucket = bucket;
    this.#prefix = prefix.replace(/[^/]$/, '$&/');
    this.#partitionBy = listOf<string>(partitionBy);
  }

  get needs(): Need[] {
    return [{ type: 'bucket', resource: this.#bucket.name, access: 'write' }];
  }

  inputFaults(inputs: readonly InputStream[]): string[] {
    return missingFields(inputs, 'its option "partitionBy"', this.#partitionBy);
  }

  connect(context: TopologyContext): BucketTarget | Promise<BucketTarget> {
    const onAws = async (name: string): Promise<BucketTarget> =>
      new (await import('./aws-bucket.js')).AwsBucket(name);
    return reach(context, this.#bucket, undefined, onAws);
  }

  /** Throws `PermanentError` if no object with this extension could lie there. */
  folderOf(tuple: Tuple, extension: string): string {
    const folder = this.#prefix + folderOf(tuple, this.#partitionBy);
    const keyBytes = Buffer.byteLength(folder) + NAME_DIGITS + extension.length;
    if (keyBytes <= AWS_LIMITS.s3.keyBytes) return folder;
    throw new PermanentError(
      `The row's object key would take ${keyBytes} bytes, and S3 allows 1024. Partition by shorter values.`,
    );
  }
}
