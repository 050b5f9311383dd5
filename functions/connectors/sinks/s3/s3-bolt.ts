import type { TopologyContext } from '../../../../shared/model/context.js';
import type { Resource } from '../../../../shared/model/resource.js';
import type { Row } from '../../../../shared/model/tuple.js';
import { missingFields } from '../../../../shared/plan/input-fields.js';
import { TRAITS, type Traits } from '../../../../shared/plan/traits.js';
import { checkOptions, fields, listOf, optional, resourceLike, type FieldName } from '../options.js';
import { reach } from '../reach.js';
import { SinkBolt, type Writer } from '../sink-bolt.js';
import type { BucketTarget } from '../targets.js';
import { BucketWriter, type Layout } from './bucket-writer.js';

interface S3BoltOptions<I = Row> {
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

const RULES = {
  bucket: resourceLike('archive'),
  prefix: optional({
    holds: isPrefix,
    wanted: `a folder such as "logs/web", of up to ${MAX_PREFIX_BYTES} bytes, with no part that is empty, "." or ".."`,
  }),
  partitionBy: fields(0, Infinity, "a field's name, or a list of different ones"),
  gzip: optional({ holds: (value) => typeof value === 'boolean', wanted: 'true or false' }),
};

/**
 * Writes tuples to a bucket as JSON Lines, one object for each partition in a batch, and acks them once
 * it is stored. The same batch written again overwrites its object; a tuple replayed in another is repeated.
 *
 * @example
 * new S3Bolt<Click>({ bucket: resource('archive'), prefix: 'clicks', partitionBy: 'day', gzip: true });
 */
export class S3Bolt<I = Row> extends SinkBolt<I> {
  readonly #bucket: Resource;
  readonly #layout: Layout;

  constructor(options: S3BoltOptions<I>) {
    super();
    checkOptions('S3Bolt', options, RULES);
    const { bucket, prefix = '', partitionBy, gzip = false } = options;
    this.#bucket = bucket;
    this.#layout = { prefix: prefix.replace(/[^/]$/, '$&/'), partitionBy: listOf<string>(partitionBy), gzip };
  }

  /** @internal */
  [TRAITS](): Traits {
    return {
      needs: [{ type: 'bucket', resource: this.#bucket.name, access: 'write' }],
      inputFaults: (inputs) => missingFields(inputs, 'its option "partitionBy"', this.#layout.partitionBy),
    };
  }

  /** @internal */
  protected async connect(context: TopologyContext): Promise<Writer<string>> {
    const onAws = async (name: string): Promise<BucketTarget> =>
      new (await import('./aws-bucket.js')).AwsBucket(name);
    return new BucketWriter(await reach(context, this.#bucket, undefined, onAws), this.#layout);
  }
}
