// A sink stores nothing in a table whose key is not its own. Without this check, the first sign would come after a deployment.
import { Annotations, Stack, Token } from 'aws-cdk-lib';
import { CfnGlobalTable, CfnTable, type ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { Construct } from 'constructs';
import type { SinkKey } from '../../shared/plan/traits.js';
import { bound } from './bindings.js';
import type { Foundation } from './foundation.js';

type Attribute = Partial<CfnTable.AttributeDefinitionProperty>;

/** The partition key, and then any sort key. Undefined for a table that was imported, or whose key a parameter names. */
function keyOf(table: ITable): Attribute[] | undefined {
  const defined = table.node.defaultChild;
  if (!(defined instanceof CfnTable || defined instanceof CfnGlobalTable)) return undefined;
  const stack = Stack.of(table);
  const attributes = stack.resolve(defined.attributeDefinitions) as Attribute[];
  const names = (stack.resolve(defined.keySchema) as Attribute[]).map(({ attributeName }) => attributeName);
  if (!names.every((name) => typeof name === 'string' && !Token.isUnresolved(name))) return undefined;
  return names.map(
    (name) => attributes.find(({ attributeName }) => attributeName === name) ?? { attributeName: name },
  );
}

function mismatchOf(table: ITable, { fields, numbers }: SinkKey): string | undefined {
  const key = keyOf(table);
  if (!key) return undefined;
  const names = key.map(({ attributeName }) => attributeName);
  if (JSON.stringify(names) !== JSON.stringify(fields)) {
    const wanted = fields.map((field) => (numbers.includes(field) ? `${field} (a number)` : field));
    return (
      `its key is ${wanted.join(', ')}, and the table's is ${names.join(', ')}. ` +
      `Change the table's partitionKey and sortKey, or the sink's option "key".`
    );
  }
  const wrong = key.find(
    ({ attributeName, attributeType }) => numbers.includes(attributeName!) && attributeType !== 'N',
  );
  return (
    wrong &&
    `its key's "${wrong.attributeName}" is a number. Give that attribute the type AttributeType.NUMBER.`
  );
}

/** Warns of each sink whose key does not fit the table that is bound to it. */
export function checkTableKeys(
  scope: Construct,
  foundation: Foundation,
  keys: Readonly<Record<string, SinkKey>>,
): void {
  // A table's attributes are lazy values. Read any sooner, they could be fixed before the app has added its indexes.
  scope.node.addValidation({
    validate() {
      for (const [id, key] of Object.entries(keys)) {
        const mismatch = mismatchOf(bound(foundation, 'table', key.resource), key);
        if (mismatch === undefined) continue;
        Annotations.of(scope).addWarningV2(
          'stormless:table-key',
          `"${id}" would store nothing in the table "${key.resource}": ${mismatch}`,
        );
      }
      return [];
    },
  });
}
