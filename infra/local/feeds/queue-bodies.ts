// The messages that S3 and EventBridge put in a queue.
import { TopologyError } from '../../../shared/base/errors.js';
import { show } from '../../../shared/base/show.js';
import type { EventTrigger } from '../../../shared/plan/traits.js';
import type { UserBucket } from '../resources/user-bucket.js';
import { ACCOUNT, bytesOf, REGION, type FeedTarget } from './feed.js';
import type { ToBody } from './queue-feed.js';

/** An object is `{ key, body }`. One that the filter does not match is stored, and nothing is told of it. */
export function s3Bodies(
  { cloud, spout }: FeedTarget,
  { resource, prefix = '', suffix = '' }: Extract<EventTrigger, { type: 's3' }>,
  bucket: UserBucket,
): ToBody {
  let uploads = cloud.firstSerial;
  return (record) => {
    const { key, body } = (record ?? {}) as { key?: unknown; body?: unknown };
    if (typeof key !== 'string' || !(typeof body === 'string' || body instanceof Uint8Array))
      throw new TopologyError(
        `"${spout.id}" is fed objects, as in { key: 'a.log', body: 'text' }, but got ${show(record)}.`,
      );
    const { sizeBytes: size, etag: eTag } = bucket.put(key, body);
    if (!key.startsWith(prefix) || !key.endsWith(suffix)) {
      cloud.monitor.warn(
        `"${spout.id}" takes only keys like ${prefix}*${suffix}, so it will not read "${key}".`,
      );
      return undefined;
    }
    const encoded = encodeURIComponent(key).replaceAll('%20', '+').replaceAll('%2F', '/');
    const sequencer = (++uploads).toString(16).toUpperCase().padStart(18, '0');
    const notification = {
      eventVersion: '2.1',
      eventSource: 'aws:s3',
      awsRegion: REGION,
      eventTime: new Date(cloud.scheduler.now()).toISOString(),
      eventName: 'ObjectCreated:Put',
      s3: {
        s3SchemaVersion: '1.0',
        bucket: { name: resource, arn: `arn:aws:s3:::${resource}` },
        object: { key: encoded, size, eTag, sequencer },
      },
    };
    return JSON.stringify({ Records: [notification] });
  };
}

function firstLiteral(matchers: unknown): string {
  return [matchers].flat().find((each) => typeof each === 'string') ?? 'local';
}

/** A record is an event's detail. It is taken to match the pattern. */
export function eventBridgeBodies(
  { cloud }: FeedTarget,
  { pattern }: Extract<EventTrigger, { type: 'eventbridge' }>,
): ToBody {
  let events = cloud.firstSerial;
  return (record, options) => {
    const head = JSON.stringify({
      version: '0',
      id: `00000000-0000-4000-8000-${String(++events).padStart(12, '0')}`,
      'detail-type': options.detailType ?? firstLiteral(pattern['detail-type']),
      source: options.source ?? firstLiteral(pattern.source),
      account: ACCOUNT,
      time: new Date(cloud.scheduler.now()).toISOString().replace(/\.\d+/, ''),
      region: REGION,
      resources: [],
    });
    // Joined as text, so that a detail that is not JSON reaches the spout and is dead-lettered there.
    return `${head.slice(0, -1)},"detail":${bytesOf(record).toString()}}`;
  };
}
