import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** npm adds the last two to every package. */
const SHIPPED = [...JSON.parse(readFileSync('package.json', 'utf8')).files, 'README.md', 'LICENSE'];
const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub makes them of headings. */
function anchorsOf(page) {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)/gm)];
  return headings.map(([, text]) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isAlive(page, link) {
  const [path, anchor] = link.split('#');
  const target = path === '' ? page : posix.join(posix.dirname(page), path);
  const isShipped = SHIPPED.includes(target.split('/')[0]) && existsSync(target);
  return isShipped && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test.each(PAGES)('every link in %s works in the installed package', (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  expect(links.filter((link) => !isAlive(page, link))).toEqual([]);
});

test.each(['missing.md', 'cost.md#missing', '../test/docs'])('the check notices a link to %s', (link) => {
  expect(isAlive('docs/inline.md', link)).toBe(false);
});
