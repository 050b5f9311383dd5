// Lambda's default for a stream is to retry a batch until its records expire, which loses nothing sooner.
import { TopologyError } from '../../../shared/base/errors.js';
import { acknowledge } from '../acknowledge.js';
import { bound } from '../bindings.js';
import { allow } from '../grants.js';
import type { Connection, TriggerOf } from './connection.js';

const READ_STREAM = ['DescribeStream', 'GetRecords', 'GetShardIterator'];

export function connectStream(connection: Connection, trigger: TriggerOf<'kinesis'>): void {
  const { foundation, spout, role } = connection;
  const stream = bound(foundation, spout.plan.id, 'stream', trigger.resource);
  const actions = [...READ_STREAM, 'DescribeStreamSummary', 'ListShards'];
  allow(
    role,
    actions.map((action) => `kinesis:${action}`),
    [stream.streamArn],
  );
  stream.encryptionKey?.grant(role, 'kms:Decrypt');
  connection.map(trigger, { eventSourceArn: stream.streamArn });
}

export function connectTable(connection: Connection, trigger: TriggerOf<'dynamodb-stream'>): void {
  const { foundation, spout, role } = connection;
  const { tableStreamArn, encryptionKey } = bound(foundation, spout.plan.id, 'table', trigger.resource);
  if (!tableStreamArn) {
    throw new TopologyError(
      `"${spout.plan.id}" reads the stream of the table "${trigger.resource}", which has none. ` +
        'Give the table a stream of NEW_AND_OLD_IMAGES, or import it with its tableStreamArn.',
    );
  }
  allow(
    role,
    READ_STREAM.map((action) => `dynamodb:${action}`),
    [tableStreamArn],
  );
  allow(role, ['dynamodb:ListStreams'], ['*']);
  acknowledge(role, 'IAM5[Resource::*]', 'Lambda asks for ListStreams, which takes no resource.');
  encryptionKey?.grant(role, 'kms:Decrypt');
  connection.map(trigger, { eventSourceArn: tableStreamArn });
}
