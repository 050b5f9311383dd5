import { FailedError } from 'stormless';
import { expect, test } from 'vitest';
import { RefusedError } from '../../../functions/runtime/ports.js';
import { ascending, basic, chain, counter, drained, forward, range, rich, start } from './parts.js';

test('what initState did before it threw is not committed', async () => {
  let failures = 0;
  const bolt = basic(
    function () {
      this.state.put('tuples', this.state.get('tuples', 0) + 1);
    },
    {
      initState(state) {
        this.state = state;
        state.put('starts', state.get('starts', 0) + 1);
        if (failures++ < 3) throw new Error('not yet');
      },
    },
  );
  const { run } = start(chain(counter(5), { bolt }));
  // On AWS a bolt that cannot start is tried again. A local run goes on if it is asked to.
  for (let ended = false; !ended;)
    ended = await run.drain().then(
      () => true,
      () => false,
    );
  await run.stop();
  expect(Object.fromEntries(await run.state('bolt'))).toEqual({ starts: 1, tuples: 5 });
});

test.each([
  ['refuses', () => new RefusedError('AccessDenied')],
  ['fails', () => new Error('InternalError')],
])('a queue that %s every send for a minute is not taken for a bolt that crashes', async (_, error) => {
  const got = new Set();
  const sink = basic((input) => void got.add(input.get('n')));
  const { run } = start(chain(counter(5), { forward, sink }), { conf: { 'topology.acker.executors': 0 } });
  const { queues } = run.cloud;
  const [send, upAtMs] = [queues.send.bind(queues), run.now() + 60_000];
  queues.send = (queue, messages) =>
    queue.startsWith('sink') && run.now() < upAtMs ? Promise.reject(error()) : send(queue, messages);
  await run.drain();
  await run.stop();
  expect([ascending(got), await run.deadLetters()]).toEqual([range(5), []]);
});

test("an acker's table that loses every reply for a minute is not taken for a bolt that crashes", async () => {
  const got = new Set();
  const sink = basic((input) => void got.add(input.get('n')));
  const { run, reasons } = start(chain(counter(5), { sink }), {
    conf: { 'topology.message.timeout.secs': 30 },
  });
  const { acker } = run.cloud;
  const [update, upAtMs] = [acker.update.bind(acker), run.now() + 60_000];
  acker.update = async (key, change) => {
    if (run.now() >= upAtMs) return update(key, change);
    if (change.addToSet?.running) await update(key, change);
    throw new Error('InternalError');
  };
  await run.drain();
  await run.stop();
  expect([ascending(got), reasons.filter((reason) => /crashed/.test(reason))]).toEqual([range(5), []]);
});

test.each([
  ['onTick', { onTick: () => Promise.reject(new FailedError('the database is down')) }, () => {}],
  ['a later execute', {}, (n) => n === 2 && Promise.reject(new FailedError('the database is down'))],
])('tuples that were held for a flush in %s fail with what it threw', async (_, hooks, flush) => {
  const batching = rich((input) => flush(input.get('n')), hooks);
  const { reasons, errors } = await drained(chain(counter(3, { fail() {} }), { batching }));
  expect([new Set(reasons), errors]).toEqual([
    new Set(['Bolt "batching" threw FailedError: the database is down']),
    [],
  ]);
});
