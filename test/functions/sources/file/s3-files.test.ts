import { gzipSync } from 'node:zlib';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { buildApp } from 'fauxqs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { numbered, wake } from './harness.js';

const emulator = buildApp({ logger: false });
const ranges = [];
let put;

beforeAll(async () => {
  emulator.server.on('request', ({ headers }) => headers.range && ranges.push(headers.range));
  vi.stubEnv('AWS_ENDPOINT_URL', await emulator.listen({ host: '127.0.0.1', port: 0 }));
  const client = new S3Client();
  await client.send(new CreateBucketCommand({ Bucket: 'books' }));
  put = (Key, Body) => client.send(new PutObjectCommand({ Bucket: 'books', Key, Body }));
  await put('in/a b+c%20.txt', 'spaced\n');
  await put('in/deep/d.txt.gz', gzipSync('packed\n'));
  await put('in/empty.txt', Buffer.alloc(0));
  await put('inner.txt', 'outside\n');
});

afterAll(async () => {
  emulator.server.closeAllConnections();
  await emulator.close();
});

test.each([
  ['in/a b+c%20.txt', ['spaced']],
  ['in/', ['spaced', 'packed']],
  ['in/*.txt', ['spaced']],
  ['in/**/*.gz', ['packed']],
])('the key %s finds its objects', async (key, expected) => {
  expect((await wake({ path: `s3://books/${key}` })).values).toEqual(expected);
});

test('an object resumes at its offset, costs no read once finished, and is read again when overwritten', async () => {
  const lines = numbered(2000, 999);
  const path = 's3://books/large';
  const saved = new Map();
  await put('large', lines.join('\n'));
  const first = await wake({ path }, { saved, room: 1, calls: 1900 });
  ranges.length = 0;
  const second = await wake({ path }, { saved });
  expect([...first.values, ...second.values]).toEqual(lines);
  expect(ranges.splice(0)).toEqual(['bytes=0-262143', 'bytes=1900000-1999998']);

  expect([(await wake({ path }, { saved })).values, ranges]).toEqual([[], []]);
  await put('large', 'new');
  expect((await wake({ path }, { saved })).values).toEqual(['new']);
});

test.each([
  ['s3://books/none', 'There is no file "s3://books/none"'],
  ['s3://books/none/', 'No file matches'],
  ['s3://nowhere/in/', 'there is no such bucket'],
  ['s3://', 'names no bucket'],
])('%s is refused', async (path, message) => {
  await expect(wake({ path })).rejects.toThrow(message);
});
