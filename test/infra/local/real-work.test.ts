import { exec } from 'node:child_process';
import { pbkdf2, pbkdf2Sync, randomBytes, subtle } from 'node:crypto';
import { readFile } from 'node:fs';
import { createGzip, gunzip, gzip, gzipSync } from 'node:zlib';
import { RichBolt } from 'stormless';
import { testBolt } from 'stormless/local';
import { expect, onTestFinished, test } from 'vitest';
import { RealWork } from '../../../infra/local/time/real-work.js';

const NOISE = randomBytes(2 ** 20);
const WORK = {
  zlib: (done) => gzip(NOISE, (_, packed) => gunzip(packed, done)),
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
