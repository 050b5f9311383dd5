import type { TopologyContext } from '../../../../shared/model/context.js';
import type { Resource } from '../../../../shared/model/resource.js';
import type { Row } from '../../../../shared/model/tuple.js';
import { missingFields } from '../../../../shared/plan/input-fields.js';
import { TAKE_KEY, TRAITS, type TableKey, type Traits } from '../../../../shared/plan/traits.js';
import { checkOptions, FIELD, fields, listOf, optional, resourceLike, type FieldName } from '../options.js';
import { reach } from '../reach.js';
import { RowKey } from '../row-key.js';
import { SinkBolt, type Writer } from '../sink-bolt.js';
import type { TableItem, TableTarget } from '../targets.js';
import { TableWriter } from './table-writer.js';

interface DynamoDBBoltOptions<I = Row> {
  readonly table: Resource;
  /** The table's whole primary key: the partition key's field, then the sort key's if it has one. A stream's table gives its own. */
  readonly key?: FieldName<I> | readonly FieldName<I>[];
  /** A field that rises with each change to a key. A row is written only over a lower version. */
  readonly version?: FieldName<I>;
}

const RULES = {
  table: resourceLike('bills'),
  key: optional(fields(1, 2, "the field of the table's partition key, or a list of that and its sort key's")),
  version: optional(FIELD),
};

/**
 * Puts each tuple into a table as one item, and acks it once that item or a newer one is stored.
 * A row that DynamoDB can never take is dead-lettered alone. After any other failure, it is replayed.
 *
 * @example
 * new DynamoDBBolt<Bill>({ table: resource('bills'), key: ['customer', 'hour'], version: 'events' });
 */
export class DynamoDBBolt<I = Row> extends SinkBolt<I> {
  readonly #table: Resource;
  readonly #key: RowKey;

  constructor(options: DynamoDBBoltOptions<I>) {
    super();
    checkOptions('DynamoDBBolt', options, RULES);
    this.#table = options.table;
    this.#key = new RowKey('DynamoDBBolt', options);
  }

  /** @internal */
  [TAKE_KEY](table: TableKey): void {
    this.#key.take(table);
  }

  /** @internal */
  [TRAITS](): Traits {
    return {
      needs: [{ type: 'table', resource: this.#table.name, access: 'write' }],
      sinkKey: { resource: this.#table.name, fields: this.#key.fields, numbers: this.#key.numbers },
      refusals: this.#key.problems(2),
      inputFaults: (inputs) => [
        ...missingFields(inputs, 'its option "key"', this.#key.fields),
        ...missingFields(inputs, 'its option "version"', listOf(this.#key.version)),
      ],
    };
  }

  /** @internal */
  protected async connect(context: TopologyContext): Promise<Writer<TableItem>> {
    const key = this.#key.fields;
    const onAws = async (name: string): Promise<TableTarget> =>
      new (await import('./aws-table.js')).AwsTable(name, key).checkKey(context.signal);
    return new TableWriter(await reach(context, this.#table, key, onAws), this.#key);
  }
}
