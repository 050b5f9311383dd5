// A newer command line must work on a stack that an earlier release deployed. The fixture is the manifest,
// the plan and the queue names of one synth. In it, the spouts "source" and "web" (HTTP) feed two tasks of
// "count", which remembers tuples for an hour and feeds "print".
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { awsBlobs, awsQueues } from '../../../functions/aws/services.js';
import { sendDeadLetters } from '../../../functions/emit/dead-letters.js';
import { connect } from '../../../infra/operate/aws.js';
import { operatorTable } from '../../../infra/operate/stores.js';
import { Emission } from '../../../shared/wire/emission.js';
import { aws, jsonOf, plane, stormless } from './account.js';

const fixture = JSON.parse(readFileSync(new URL('fixtures/stack-v1.json', import.meta.url), 'utf8'));
const { prefix, stateTable, bucket, planBucket, planKey } = JSON.parse(fixture.output.OutputValue);
const ACTIVATION = { partition: 'control', sort: 0 };
const WEB = `${prefix}web-4b5e57f6`;

/** Resolves to its state table. */
async function earlierStack() {
  plane.stacks.push({ StackName: 'Test', StackStatus: 'CREATE_COMPLETE', Outputs: [fixture.output] });
  for (const name of fixture.queues)
    await aws.createQueue(name, name.endsWith('.fifo') ? { FifoQueue: 'true' } : {});
  for (const name of [bucket, planBucket]) await aws.createBucket(name);
  await aws.putObject(planBucket, planKey, fixture['plan.json']);
  await aws.createTable(stateTable, {
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
    AttributeDefinitions: [
      { AttributeName: 'pk', AttributeType: 'S' },
      { AttributeName: 'sk', AttributeType: 'N' },
    ],
  });
  return operatorTable(connect(), stateTable);
}

function bury(n, component, taskIndex, ageMinutes) {
  const invocation = {
    ports: { queues: awsQueues(aws.queueUrl(prefix)), blobs: awsBlobs(bucket) },
    origin: 'o',
    task: { component, taskIndex },
    now: () => Date.now() - ageMinutes * 60_000,
    activity: {},
    environment: { component: { settings: {} }, ports: { monitor: {} } },
  };
  const emission = new Emission({ id: 'default', fields: ['n'] }, [n], true, n, undefined);
  return sendDeadLetters(invocation, [{ emission, reason: 'No good.', redrives: 0 }]);
}

test('status reads every part of an earlier stack', async () => {
  await earlierStack();
  for (const queue of ['0970081a-0', '52798ac4-1'])
    await aws.send(`${prefix}count-6c35493a-${queue}.fifo`, 'x', 'task');
  await bury(1, 'source', 0, 0);
  expect(await jsonOf('status shop')).toMatchObject({
    active: true,
    deadLetters: 1,
    unknown: [],
    components: [
      { id: 'count', kind: 'bolt', tasks: 2, queued: { waiting: 2 } },
      { id: 'print', kind: 'bolt', tasks: 1, queued: { waiting: 0 } },
      { id: 'source', kind: 'spout', sources: [] },
      { id: 'web', kind: 'spout', sources: [{ source: 'function URL', state: 'Enabled' }] },
    ],
  });
});

test('a redrive on an earlier stack reaches the emitters, and keeps what could count twice', async () => {
  await earlierStack();
  // The retry age is 15 minutes.
  await bury(1, 'source', 0, 40);
  await bury(2, 'source', 0, 50);
  await bury(3, 'count', 1, 50);
  expect(await jsonOf('dlq redrive shop')).toEqual({
    redriven: 2,
    left: [{ letters: 1, reason: expect.stringContaining('3600 s for which bolt "count" remembers') }],
  });
  for (const queue of ['source-41cf6794-wake-0.fifo', 'count-6c35493a-0970081a-1.fifo'])
    expect(await aws.receive(prefix + queue)).toMatchObject([{ Body: expect.stringContaining('"replay"') }]);
});

test('a stack that an earlier release deactivated is activated with the concurrency it had', async () => {
  const state = await earlierStack();
  await state.update(ACTIVATION, { set: { v: 1, active: 0, 'reserved-web-4b5e57f6': 7 } });
  plane.reserved.set(WEB, 0);
  expect(await jsonOf('status shop')).toMatchObject({ active: false });
  await stormless('activate shop');
  expect(await jsonOf('status shop')).toMatchObject({ active: true });
  expect(plane.reserved.get(WEB)).toBe(7);
});

test.each(['activate', 'deactivate'])("%s refuses a later release's item, and leaves it", async (command) => {
  const state = await earlierStack();
  await state.update(ACTIVATION, { set: { v: 2, active: 'paused' } });
  expect((await stormless(`${command} shop`)).error).toContain('format 2');
  expect(await state.get([ACTIVATION])).toMatchObject([{ v: 2, active: 'paused' }]);
});
