import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { MAX_SAMPLE_RECORDS } from '../../../infra/cost/own-data.js';
import { readPrices } from '../../../infra/cost/prices-file.js';
import { readSample } from '../../../infra/cost/sample.js';
import { PRICES } from '../../../infra/local/prices.js';
import { project } from '../bundle/project.js';

function saved(contents) {
  const path = project()('file.json');
  writeFileSync(path, contents);
  return path;
}

const sampleOf = async (path, trigger) => (await readSample(path, trigger)).records;

const WAYS = {
  plainly: (text) => text,
  'with a BOM and CRLF': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  'as UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  gzipped: (text) => gzipSync(text),
};

test.each(Object.entries(WAYS))('prices and samples saved %s read the same', async (_, save) => {
  expect(await readPrices(saved(save('{\n"logGb": 0.57\n}\n')))).toEqual({ ...PRICES, logGb: 0.57 });
  expect(await sampleOf(saved(save('é\n\nb')), { type: 'sqs' })).toEqual(['é', 'b']);
  const pretty = await sampleOf(saved(save(JSON.stringify([{ n: 1 }, { n: 2 }], null, 2))), { type: 'sqs' });
  expect(pretty.map((text) => JSON.parse(text))).toEqual([{ n: 1 }, { n: 2 }]);
});

test.each([
  ['', 'is not JSON'],
  ['{"logGb": 1,}', 'is not JSON'],
  ['[1]', 'It should hold one JSON object'],
  ['{"logGB": 1}', 'Did you mean "logGb"?'],
  ['{"__proto__": 1}', 'There is no price "__proto__"'],
  ['{"logGb": "0,5"}', '"logGb" must be a number of dollars'],
  ['{"logGb": -1}', '0 or more'],
  ['{"logGb": 1e999}', 'must be a number'],
  ['PK\x03\x04', 'a zip archive or a spreadsheet'],
])('the prices %j are refused with the cause', async (text, cause) => {
  await expect(readPrices(saved(text))).rejects.toMatchObject({
    name: 'TopologyError',
    message: expect.stringContaining(cause),
  });
});

test('a sample that is missing or empty is refused, and a long one is cut', async () => {
  await expect(readSample(project()('none'), { type: 'sqs' })).rejects.toThrow('There is no file');
  await expect(readSample(saved('\n \n'), { type: 'sqs' })).rejects.toThrow('has no records');
  expect(await sampleOf(saved('a\n'.repeat(60_000)), { type: 'sqs' })).toHaveLength(MAX_SAMPLE_RECORDS);
});

test('a record that cannot be fed is left out of a sample and named', async () => {
  expect(await readSample(saved(`a\n${'x'.repeat(2 ** 21)}\nb`), { type: 'sqs' })).toEqual({
    records: ['a', 'b'],
    warning: expect.stringMatching(/leaves out 1 record\. The first: .*file\.json, line 2: /),
  });
});

test("an S3 source's sample is one object for each file, under a key that it takes", async () => {
  expect(await sampleOf(saved('a\nb'), { type: 's3', prefix: 'in/', suffix: '.log' })).toEqual([
    { key: 'in/file.json.log', body: Buffer.from('a\nb') },
  ]);
});
