import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { portOf } from '../../../infra/cli/port-flag.js';
import { serveLiveView } from '../../../infra/ui/server.js';

let snapshot = async () => ({ name: 'secret' });
const view = await serveLiveView(() => snapshot(), 0);
afterAll(() => view.close());

function ask(path, { host = `127.0.0.1:${view.port}`, method = 'GET', headers = {} } = {}) {
  return new Promise((resolve, reject) => {
    const answered = async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) });
    request({ host: '127.0.0.1', port: view.port, path, method, headers: { ...headers, host } }, answered)
      .on('error', reject)
      .end();
  });
}

test.each(['127.0.0.1:80', 'localhost:8080', 'LOCALHOST'])('the host %s is answered', async (host) => {
  expect(await ask('/snapshot', { host })).toMatchObject({ status: 200, body: '{"name":"secret"}' });
});

test.each(['site.invalid', 'localhost.site.invalid', '127.0.0.1.site.invalid:80', 'a.localhost'])(
  'the host %s is refused',
  async (host) => {
    expect(await ask('/snapshot', { host })).toMatchObject({
      status: 403,
      body: expect.not.stringContaining('secret'),
    });
  },
);

test('it serves its own few paths, only for reading, and always under a strict policy', async () => {
  const answers = await Promise.all([
    ask('/'),
    ask('/page.js'),
    ask('/../package.json'),
    ask('/', { method: 'POST' }),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 404, 405]);
  for (const { headers } of answers) {
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|http/);
    expect(headers['access-control-allow-origin']).toBeUndefined();
  }
});

test('a page of another site may link to the view, but not have it read anything', async () => {
  const headers = { 'sec-fetch-site': 'cross-site' };
  const answers = await Promise.all([ask('/', { headers }), ask('/trace?id=1', { headers })]);
  expect(answers.map(({ status }) => status)).toEqual([200, 403]);
});

test("a source's failure is passed on as text", async () => {
  snapshot = () => Promise.reject(new Error('<b>no</b>'));
  expect(await ask('/snapshot')).toMatchObject({
    status: 503,
    body: '<b>no</b>',
    headers: { 'content-type': 'text/plain; charset=utf-8' },
  });
});

test('a port that is taken or is no port gets the fix', async () => {
  await expect(serveLiveView(snapshot, view.port)).rejects.toThrow(/in use. Give another --port/);
  for (const port of ['65536', '-1', '80x', ''])
    expect(() => portOf(new Map([['port', [port]]]))).toThrow(/0 to 65535/);
});
