import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { STYLE } from './style.js';

export interface Asset {
  readonly type: string;
  readonly body: string;
}

const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Stormless</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/style.css">
<script type="module" src="/page.js"></script>
<body><div><noscript>The live view needs JavaScript.</noscript></div></body>
</html>`;

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">' +
  '<path d="M10 0 2 9h5l-1 7 8-9H9z" fill="#3b7ddd"/></svg>';

async function bundlePage(): Promise<string> {
  // Like this file, the page is TypeScript in a checkout and JavaScript in the package.
  const entry = new URL(`../page/main${extname(import.meta.url)}`, import.meta.url);
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(entry)],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    write: false,
    logLevel: 'silent',
  });
  return outputFiles.map(({ text }) => text).join('');
}

/** All that the page loads, by path. */
export async function buildAssets(): Promise<Map<string, Asset>> {
  return new Map([
    ['/', { type: 'text/html', body: HTML }],
    ['/icon.svg', { type: 'image/svg+xml', body: ICON }],
    ['/style.css', { type: 'text/css', body: STYLE }],
    ['/page.js', { type: 'text/javascript', body: await bundlePage() }],
  ]);
}
