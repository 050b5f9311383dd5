import { exec } from 'node:child_process';
import { generateKeyPairSync, pbkdf2, pbkdf2Sync, randomBytes, sign, subtle } from 'node:crypto';
import { readFile } from 'node:fs';
import { brotliCompress, createGzip, Gzip, gunzip, gzip, gzipSync } from 'node:zlib';
import { RichBolt } from 'stormless';
import { testBolt } from 'stormless/local';
import { expect, onTestFinished, test } from 'vitest';
import { RealWork } from '../../../infra/local/time/real-work.js';
import { watchStartedWork } from '../../../infra/local/time/started-work.js';

const NOISE = randomBytes(2 ** 20);
const WORK = {
  zlib: (done) => gzip(NOISE, (_, packed) => gunzip(packed, done)),
  brotli: (done) => brotliCompress(NOISE.subarray(0, 2 ** 16), done),
  'the flush of a zlib stream': (done) => {
    const stream = createGzip().resume();
    stream.write(NOISE, () => stream.flush(done));
  },
  'the end of a zlib stream': (done) => {
    const stream = createGzip().resume().on('end', done);
    stream.write(NOISE, () => stream.end());
  },
  'a timer': (done) => setTimeout(done, 20),
  'a timer that is refreshed after it fired': (done) => {
    let firings = 0;
    const timer = setTimeout(() => (firings++ ? done() : setImmediate(() => timer.refresh())), 20);
  },
  'a crypto job that outlasts a garbage collection': (done) =>
    pbkdf2('word', 'salt', 300_000, 32, 'sha256', done),
  crypto: (done) => pbkdf2('word', 'salt', 50_000, 32, 'sha256', done),
  'web crypto': (done) => void subtle.digest('SHA-512', Buffer.concat(Array(16).fill(NOISE))).then(done),
  fs: (done) => readFile(new URL(import.meta.url), done),
  'a child process': (done) => exec('sleep 0.05', done),
  'the late output of a child process': (done) => exec('(sleep 0.1; echo late) &', done),
};

test.each(Object.keys(WORK))('the virtual clock waits for an ack from %s', async (name) => {
  class AcksLater extends RichBolt {
    prepare(_conf, _context, collector) {
      this.collector = collector;
    }
    execute(input) {
      WORK[name](() => this.collector.ack(input));
    }
  }
  const bolt = testBolt(AcksLater);
  onTestFinished(() => bolt.close());
  await bolt.feed([{ n: 1 }]);
  expect(bolt.failed()).toEqual([]);
  expect(bolt.acked()).toEqual([{ n: 1 }]);
});

test('work that is synchronous, idle, failed or finished holds no clock back', async () => {
  const realWork = new RealWork();
  onTestFinished(() => realWork.stop());
  gzipSync('text');
  pbkdf2Sync('word', 'salt', 1, 32, 'sha256');
  const idle = createGzip();
  await new Promise((done) => gunzip(NOISE, done));
  for (const work of Object.values(WORK)) await new Promise(work);
  // Closed handles leave Node's list a pass of the event loop later.
  for (let pass = 0; pass < 1000 && realWork.isAlive(); pass++) {
    await new Promise((done) => setImmediate(() => done()).unref() && readFile('/', done));
  }
  expect(realWork.isAlive()).toBe(false);
  idle.destroy();
});

test.each(
  Object.entries({
    'a synchronous signature': () => sign(null, NOISE, generateKeyPairSync('ed25519').privateKey),
    'synchronous random bytes': () => randomBytes(16),
    'synchronous zlib': () => gzipSync('text'),
    'an unused zlib stream': () => createGzip(),
    'a cleared timer': () => clearTimeout(setTimeout(() => {}, 60_000)),
    'a timer without a ref': () => setTimeout(() => {}, 60_000).unref(),
  }),
)('%s holds no clock back after one pass of the event loop', async (_, start) => {
  const watch = watchStartedWork();
  onTestFinished(() => watch.stop());
  const kept = start();
  await new Promise((done) => setImmediate(done));
  expect(watch.isBusy()).toBe(false);
  kept?.close?.();
});

test("zlib's classes are as they were once the last watch has stopped", () => {
  const [first, second] = [watchStartedWork(), watchStartedWork()];
  first.stop();
  second.stop();
  expect(Object.keys(Gzip.prototype)).toEqual([]);
});
