import { PermanentError, TopologyError } from '../../../../shared/base/errors.js';
import { BatchBolt } from '../../../../shared/model/batch-bolt.js';
import type { Config, TopologyContext } from '../../../../shared/model/context.js';
import { isResource, type Resource } from '../../../../shared/model/resource.js';
import { isTick, type Row, type Tuple } from '../../../../shared/model/tuple.js';
import { missingFields } from '../../../../shared/plan/input-fields.js';
import { TAKE_KEY, TRAITS, type TableKey, type Traits } from '../../../../shared/plan/traits.js';
import { groupBy } from '../../../runtime/collections.js';
import { checkOptions, FIELD, fields, listOf, optional, type FieldName, type Rule } from '../options.js';
import { reach } from '../reach.js';
import { RowKey } from '../row-key.js';
import type { DatabaseTable, DatabaseTarget } from '../targets.js';
import { checkVersion } from '../versions.js';
import { isDatabaseUrl } from './connection-url.js';
import { Database } from './database.js';

interface PostgresBoltOptions<I = Row> {
  /** A secret in Secrets Manager: RDS's JSON, a URL or a password. Unless a local run binds it, the database is mocked. */
  readonly secret?: Resource;
  /** `postgres://user@host/database`. With `secret`, it says what the secret does not. */
  readonly url?: string;
  /** `bills`, or `billing.bills` for one in a schema. */
  readonly table: string;
  /** The fields of a primary key or a unique index. A stream's table gives its own. */
  readonly key?: FieldName<I> | readonly FieldName<I>[];
  /** A field that rises with each change to a key. A row is written only over a lower version. */
  readonly version?: FieldName<I>;
  /** What to write beside the key and the version. By default, every field. */
  readonly fields?: readonly FieldName<I>[];
}

/** For an option that is checked apart, with a message that does not show it: it may hold a password. */
const UNSHOWN: Rule = { holds: () => true, wanted: '' };
const RULES = {
  secret: UNSHOWN,
  url: UNSHOWN,
  table: { ...FIELD, wanted: "a table's name" },
  key: optional(fields(1, Infinity, "the field of the table's key, or a list of different ones")),
  version: optional(FIELD),
  fields: fields(0, Infinity, 'a list of different fields'),
};

/**
 * Upserts each tuple into a PostgreSQL table, a batch to a statement. A row that the table can never take is
 * dead-lettered alone. After any other failure, the batch is replayed. It needs the package `pg`.
 *
 * @example
 * new PostgresBolt<Bill>({ secret: resource('database'), table: 'bills', key: ['customer', 'day'], version: 'events' });
 */
export class PostgresBolt<I = Row> extends BatchBolt<I, never> {
  readonly #secret: Resource | undefined;
  readonly #place: Pick<DatabaseTable, 'name' | 'url'>;
  readonly #key: RowKey;
  readonly #others: readonly string[] | undefined;
  #database!: DatabaseTarget;

  constructor(options: PostgresBoltOptions<I>) {
    super();
    checkOptions('PostgresBolt', options, RULES);
    const { secret, url, table: name } = options;
    if (!(secret ?? url) || (secret && !isResource(secret)) || (url !== undefined && !isDatabaseUrl(url))) {
      throw new TopologyError(
        "PostgresBolt needs a secret, as in secret: resource('database'), or a url such as postgres://user:password@host/database. " +
          'Percent-encode any of # / ? in the password.',
      );
    }
    this.#secret = secret;
    this.#place = { name, url };
    this.#key = new RowKey('PostgresBolt', options);
    this.#others = options.fields && listOf<string>(options.fields);
  }

  /** Those that the options name. */
  get #namedFields(): string[] {
    return [...new Set([...this.#key.fields, ...listOf(this.#key.version), ...(this.#others ?? [])])];
  }

  /** @internal */
  [TAKE_KEY](table: TableKey): void {
    this.#key.take(table);
  }

  /** @internal */
  [TRAITS](): Traits {
    return {
      needs: this.#secret ? [{ type: 'secret', resource: this.#secret.name, access: 'read' }] : [],
      refusals: this.#key.problems(),
      inputFaults: (inputs) => missingFields(inputs, 'its options', this.#namedFields),
    };
  }

  /** @internal */
  async prepare(_conf: Config, context: TopologyContext): Promise<void> {
    const table = { ...this.#place, key: this.#key.fields, version: this.#key.version };
    const onAws = async (arn: string): Promise<DatabaseTarget> => {
      const { readSecret } = await import('./aws-secret.js');
      return Database.open(context, table, () => readSecret(arn));
    };
    this.#database = await (this.#secret
      ? reach(context, this.#secret, table, onAws)
      : Database.open(context, table));
  }

  override execute(input: Tuple<I>): void {
    if (isTick(input)) return;
    const { fields: key, version } = this.#key;
    // No two nulls are equal to a unique index, so each replay would add a row.
    const absent = key.find((field) => (input.getValueByField(field) ?? null) === null);
    if (absent !== undefined)
      throw new PermanentError(`The row has no value for its key "${absent}".${this.#key.origin}`);
    if (version !== undefined) checkVersion(version, input.getValueByField(version));
  }

  async executeBatch(tuples: readonly Tuple<I>[]): Promise<void> {
    const chosen = this.#others && this.#namedFields;
    const rows = tuples.map((tuple) => {
      const names = chosen ?? [...tuple.getFields()];
      return Object.fromEntries(names.map((name) => [name, tuple.getValueByField(name)]));
    });
    // Two input streams may have other fields, and each writes only its own columns.
    for (const alike of groupBy(rows, (row) => Object.keys(row).join()).values())
      await this.#database.upsert(alike);
  }
}
