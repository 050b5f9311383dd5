import { expect, test } from 'vitest';
import topology from '../../examples/trending-topics/topology.js';
import { MINUTE, randomFrom, start, START_MS } from '../functions/windows/harness.js';

test("each minute's ranking equals a plain count of the five minutes before, and comes with no drain", async () => {
  const run = await start(topology);
  const random = randomFrom(1);
  const mentions: { topic: string; atMs: number }[] = [];
  for (let atMs = START_MS + 1; atMs < START_MS + 6 * MINUTE; atMs += 30_000) {
    const topics = Array.from({ length: 20 }, () => `#t${Math.floor(random() * random() * 9)}`);
    mentions.push(...topics.map((topic) => ({ topic, atMs })));
    const at = new Date(atMs).toISOString();
    await run.feed(
      'posts',
      topics.map((topic) => ({ text: `On ${topic}, and ${topic.toUpperCase()} again`, at })),
    );
    await run.advance(30_000);
  }
  expect(run.resource('trends').rows.length).toBeGreaterThanOrEqual(3);
  await run.advance(12 * MINUTE);

  const rankings = Array.from({ length: 10 }, (_, minute) => {
    const untilMs = START_MS + (minute + 1) * MINUTE;
    const counts = new Map();
    for (const { topic, atMs } of mentions)
      if (atMs > untilMs - 5 * MINUTE && atMs <= untilMs) counts.set(topic, (counts.get(topic) ?? 0) + 1);
    const top = [...counts]
      .sort()
      .sort(([, left], [, right]) => right - left)
      .slice(0, 3);
    return { until: new Date(untilMs).toISOString(), top: top.map(([topic, count]) => ({ topic, count })) };
  });
  expect(new Set(run.resource('trends').rows)).toEqual(new Set(rankings));
  expect(run.deadLetters()).toEqual([]);
});
