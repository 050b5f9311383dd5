// What IAM is asked about each request: an action, a resource and the condition keys.

const arn = (service, resource) => `arn:aws:${service}:us-east-1:000000000000:${resource}`;

export const queueNameOf = (url) => url.split('/').at(-1);

/** The keys or items that a DynamoDB request names, by table. */
export function itemsByTable({ TableName, RequestItems, Item, Key, ...query }) {
  if (RequestItems) {
    return Object.entries(RequestItems).map(([table, each]) => [
      table,
      each.Keys ?? each.map(({ PutRequest, DeleteRequest }) => PutRequest?.Item ?? DeleteRequest.Key),
    ]);
  }
  if (Item ?? Key) return [[TableName, [Item ?? Key]]];
  if (!query.KeyConditionExpression) return [[TableName, []]];
  const [, name, placeholder] = /^(\w+) = (:\w+)/.exec(query.KeyConditionExpression);
  return [[TableName, [{ [name]: query.ExpressionAttributeValues[placeholder] }]]];
}

const ACCESSES = {
  // A batch needs the permission of its single form.
  sqs: (operation, { QueueUrl }) => [
    { action: `sqs:${operation.replace(/Batch$/, '')}`, resource: arn('sqs', queueNameOf(QueueUrl)) },
  ],
  dynamodb: (operation, input) =>
    itemsByTable(input).map(([table, items]) => ({
      action: `dynamodb:${operation}`,
      resource: arn('dynamodb', `table/${table}`),
      // A key of another name matches no pattern, where a missing one would match them all.
      context: { 'dynamodb:LeadingKeys': items.map(({ pk }) => pk?.S ?? '') },
    })),
  s3: (operation, { Bucket, Key, Prefix }) => [
    {
      action: `s3:${operation}`,
      resource: `arn:aws:s3:::${Bucket}${Key && `/${Key}`}`,
      context: { 's3:prefix': Prefix },
    },
  ],
  cloudformation: (operation, { StackName }) => [
    { action: `cloudformation:${operation}`, resource: StackName },
  ],
};

export function accessesOf({ service, operation, input }) {
  return ACCESSES[service](operation, input);
}
