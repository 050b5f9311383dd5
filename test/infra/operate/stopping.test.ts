import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isActive } from '../../../functions/spout/scheduled/activation.js';
import { controlQueue, TIMER_QUEUE } from '../../../shared/plan/names.js';
import { Keeper, windowed, withTraits, Words } from '../../shared/plan/components.js';
import { counting, deployed, jsonOf, plane, stormless, until } from './account.js';

const KILL = 'kill shop --yes --settle 0';
const SQS = { type: 'sqs', resource: 'orders', batchSize: 10, batchWindowSecs: 0 };
const fedBy = (trigger) => (builder) => builder.setSpout('events', withTraits(Words, { trigger }));
const stackNames = () => plane.stacks.map(({ StackName }) => StackName);

function answering(text) {
  const terminal = Object.assign(new PassThrough().end(text), { isTTY: true });
  const spy = vi.spyOn(process, 'stdin', 'get').mockReturnValue(terminal);
  onTestFinished(() => spy.mockRestore());
}

test('deactivate stops schedules and sources but not retries, and activate wakes the spouts', async () => {
  const shop = await deployed('shop', fedBy(SQS));
  const wakes = shop.map('events', `arn:aws:sqs:r:1:${shop.prefix}${controlQueue(shop.plan.of.events, 0)}`);
  const source = shop.map('events', 'arn:aws:sqs:r:1:orders');
  source.State = 'Enabling';
  const standing = async () => [await isActive(shop.state), source.State, wakes.State];

  await stormless('deactivate shop');
  expect(await standing()).toEqual([false, 'Disabled', 'Enabled']);
  expect((await jsonOf('status')).components[0].sources).toEqual([
    { source: source.EventSourceArn, state: 'Disabled' },
  ]);
  await stormless('activate shop');
  expect(await standing()).toEqual([true, 'Enabled', 'Enabled']);
  expect(await shop.take(controlQueue(shop.plan.of.words, 0))).toEqual([expect.stringContaining('"poke"')]);
});

test.each([undefined, 7])(
  'an HTTP spout is throttled, and gets back a reservation of %s',
  async (reserved) => {
    const name = (await deployed('shop', fedBy({ type: 'http', auth: 'iam' }))).functionOf('events');
    plane.reserved.set(name, reserved);
    await stormless('deactivate shop');
    await stormless('deactivate shop');
    expect(plane.reserved.get(name)).toBe(0);
    await stormless('activate shop');
    expect(plane.reserved.get(name)).toBe(reserved);
  },
);

test('deactivate names a spout that it cannot stop', async () => {
  await deployed('shop', fedBy({ type: 'custom' }));
  expect((await stormless('deactivate shop')).stderr).toContain(
    '"events" has no event source mapping, so it still runs',
  );
});

test('kill changes nothing until it is confirmed', async () => {
  const shop = await deployed();
  expect((await stormless('kill shop')).error).toContain('Add --yes');
  for (const answer of ['\n', 'no\n', '']) {
    answering(answer);
    expect((await stormless('kill shop')).error).toBe('Nothing was changed.');
  }
  expect([await isActive(shop.state), stackNames()]).toEqual([true, ['shop-stack']]);
  answering('y\n');
  expect(await stormless('kill shop --settle 0')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(`The state stays in table ${shop.id}`),
  });
  expect(stackNames()).toEqual([]);
});

test.each([
  ['"count" still has messages queued', counting, (shop) => shop.send(controlQueue(shop.plan.of.count, 1))],
  ['task 1 of "count" still has tuples', counting, (shop) => shop.commit('count', 1, 1, [], 1)],
  ['task 0 of "words" still has tuples', counting, (shop) => shop.commit('words', 0, 1, [], 1)],
  ['"events" may still wait for a retry', fedBy(SQS), (shop) => shop.send(TIMER_QUEUE)],
  ['has 1 dead letter', counting, (shop) => shop.bury('a')],
])('kill deletes nothing unless forced, when %s', async (message, wire, leave) => {
  const shop = await deployed('shop', wire);
  await leave(shop);
  expect((await stormless(`${KILL} --wait 0`)).error).toContain(message);
  expect([await isActive(shop.state), stackNames()]).toEqual([false, ['shop-stack']]);
  expect((await stormless(`${KILL} --wait 0 --force`)).code).toBe(0);
  expect(stackNames()).toEqual([]);
});

test('kill flushes windows only after the queues before them, and waits for what they fire', async () => {
  const shop = await deployed('shop', (builder) => {
    counting(builder);
    builder.setBolt('window', windowed).shuffleGrouping('count');
    builder.setBolt('after', Keeper).shuffleGrouping('window');
  });
  const [count, window, after] = ['count', 'window', 'after'].map((id) => controlQueue(shop.plan.of[id], 0));
  await shop.send(count);
  await shop.send(TIMER_QUEUE, 'a wake-up, which is not work');
  const output = { stdout: '', stderr: '' };
  const waitsFor = (id) => until(() => output.stderr.includes(`Waiting: "${id}"`));
  const killing = stormless(KILL, output);

  await waitsFor('count');
  expect(await shop.take(window)).toEqual([]);
  await shop.take(count);
  await waitsFor('window');
  await shop.send(after);
  expect(await shop.take(window)).toEqual([expect.stringContaining('"flush"')]);
  await waitsFor('after');
  expect(shop.stack.StackStatus).toBe('CREATE_COMPLETE');
  await shop.take(after);
  expect([(await killing).code, stackNames()]).toEqual([0, []]);
});

test('kill sees a message that shows only after the pause', async () => {
  const shop = await deployed();
  const output = { stdout: '', stderr: '' };
  const killing = stormless('kill shop --yes --settle 3s --wait 6s', output);
  await until(() => output.stderr.includes('settle'));
  await shop.send(controlQueue(shop.plan.of.count, 0));
  expect((await killing).error).toContain('still has messages queued');
});

test('kill follows a retry from the timer queue back to its spout', async () => {
  const shop = await deployed('shop', fedBy(SQS));
  const wakes = controlQueue(shop.plan.of.events, 0);
  await shop.send(TIMER_QUEUE);
  const output = { stdout: '', stderr: '' };
  const killing = stormless('kill shop --yes --settle 1s', output);
  await until(() => output.stderr.includes('wait for a retry'));
  await shop.send(wakes);
  await shop.take(TIMER_QUEUE);
  await until(() => output.stderr.includes('still has messages queued'));
  expect(output.stderr).not.toContain('settle');
  await shop.take(wakes);
  expect((await killing).code).toBe(0);
});

test('kill takes neighbours only when told to, and then drains them too', async () => {
  const shop = await deployed('shop', counting, 'both');
  const bank = await deployed('bank', counting, 'both');
  const Metadata = { 'aws:cdk:path': 'both/shopTable/Resource' };
  shop.stack.template.Resources.Table = { Type: 'AWS::DynamoDB::Table', Metadata };
  const activity = () => Promise.all([shop, bank].map(({ state }) => isActive(state)));

  expect((await stormless(`${KILL} --force`)).error).toContain(
    'would also take the topology "bank" (both-bank), both/shopTable (AWS::DynamoDB::Table). Nothing was changed.',
  );
  expect(await activity()).toEqual([true, true]);
  expect((await stormless(`${KILL} --keep-stack`)).code).toBe(0);
  expect(await activity()).toEqual([false, true]);
  await bank.send(controlQueue(bank.plan.of.count, 0));
  expect((await stormless(`${KILL} --whole-stack --wait 0`)).error).toContain(
    '"bank" in stack both has not drained',
  );
  expect([await activity(), stackNames()]).toEqual([[false, false], ['both']]);
});

test.each([
  [{ EnableTerminationProtection: true }, 'termination protection'],
  [{ ParentId: 'parent' }, 'is nested'],
  [{ StackStatus: 'UPDATE_IN_PROGRESS' }, 'Wait for that to end'],
  [{ template: 'not the JSON of a template' }, 'which its template does not tell'],
])('kill stops before it deactivates, given a stack with %j', async (traits, message) => {
  const shop = await deployed();
  Object.assign(shop.stack, traits);
  expect([(await stormless(KILL)).error, await isActive(shop.state)]).toEqual([
    expect.stringContaining(message),
    true,
  ]);
});

test("a deletion that fails is reported with CloudFormation's reason", async () => {
  (await deployed()).stack.afterDelete = { StackStatus: 'DELETE_FAILED', StackStatusReason: 'In use' };
  expect((await stormless(KILL)).error).toContain('was not deleted, and is DELETE_FAILED: In use');
});
