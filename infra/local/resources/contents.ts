import { TopologyError } from '../../../shared/base/errors.js';
import type { Row } from '../../../shared/model/tuple.js';
import { UserBucket } from './user-bucket.js';
import { UserQueue } from './user-queue.js';
import { UserTable } from './user-table.js';

export type UserResource = UserTable | UserQueue | UserBucket;

/** What a mocked table, queue or bucket holds. Each property is read afresh, and is a copy. */
export interface ResourceContents<T = Row> {
  /** A table's items, a queue's parsed messages, or the parsed JSON Lines of all a bucket's objects. */
  readonly rows: T[];
  /** A queue's messages as sent, oldest first. Throws for a table or a bucket. */
  readonly messages: { body: string; tupleId: string; groupId: string | undefined }[];
  /** The text of a bucket's objects by key, with gzip undone. Throws for a table or a queue. */
  readonly objects: Map<string, string>;
}

function linesOf(key: string, text: string): unknown[] {
  try {
    return text.split('\n').flatMap((line) => (line.trim() === '' ? [] : [JSON.parse(line) as unknown]));
  } catch {
    throw new TopologyError(
      `The object "${key}" is not JSON Lines, so it has no rows. Read "objects" instead.`,
    );
  }
}

function rowsOf(mock: UserResource): unknown[] {
  if (mock instanceof UserTable) return mock.rows();
  if (mock instanceof UserQueue) return mock.messages().map(({ body }) => JSON.parse(body) as unknown);
  return [...mock.texts()].flatMap(([key, text]) => linesOf(key, text));
}

export function contentsOf<T>(name: string, mock: UserResource): ResourceContents<T> {
  const isNot = (type: string, property: string): TopologyError =>
    new TopologyError(`"${name}" is not a ${type}, so it has no ${property}. Read "rows" instead.`);
  return {
    get rows() {
      return rowsOf(mock) as T[];
    },
    get messages() {
      if (mock instanceof UserQueue) return mock.messages();
      throw isNot('queue', 'messages');
    },
    get objects() {
      if (mock instanceof UserBucket) return mock.texts();
      throw isNot('bucket', 'objects');
    },
  };
}
