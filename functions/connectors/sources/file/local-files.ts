import { createHash } from 'node:crypto';
import { constants, createReadStream, type Stats } from 'node:fs';
import { access, readdir, stat } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { TopologyError } from '../../../../shared/base/errors.js';
import { CHUNK_BYTES } from './content.js';
import { globOf, type Glob } from './glob.js';
import type { Listing, StoredFile } from './stored-file.js';

/** A fingerprint covers this much of each end of a file. */
const SAMPLE_BYTES = 64 * 1024;

/** Files are named after `path`, as the user wrote it, so their names do not depend on `location`. */
export async function listLocalFiles(path: string, location: string): Promise<Listing> {
  const stats = await statIfThere(location);
  if (stats?.isFile()) return { files: [await localFile(path, location, stats)], single: true };
  if (stats?.isDirectory()) {
    throw new TopologyError(
      `"${path}" is a directory. To read its files, give "${path.replace(/\/*$/, '/*')}".`,
    );
  }
  if (stats)
    throw new TopologyError(`"${path}" is a pipe or device, which cannot be resumed. Save it as a file.`);

  const glob = globOf(location.replaceAll(sep, '/'));
  if (!glob) return { files: [], single: true };
  const namedBase = globOf(path.replaceAll(sep, '/'))?.base ?? glob.base;
  const files: StoredFile[] = [];
  for await (const below of matchesOf(glob, '', glob.depth)) {
    const found = await statIfThere(glob.base + below);
    if (found?.isFile()) files.push(await localFile(namedBase + below, glob.base + below, found));
  }
  return { files, single: false };
}

async function* matchesOf(glob: Glob, folder: string, depth: number): AsyncGenerator<string> {
  const path = resolve(glob.base + folder);
  const entries = await readdir(path, { withFileTypes: true }).catch((error) => missingOrThrow(path, error));
  for (const entry of entries ?? []) {
    const below = folder + entry.name;
    if (entry.isDirectory() && depth > 0) yield* matchesOf(glob, `${below}/`, depth - 1);
    else if (glob.matches(below)) yield below;
  }
}

function statIfThere(path: string): Promise<Stats | undefined> {
  return stat(path).catch((error) => missingOrThrow(path, error));
}

function missingOrThrow(path: string, error: unknown): undefined {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
  throw new TopologyError(`Cannot read "${path}": ${code === 'EACCES' ? 'permission denied' : message}.`);
}

async function localFile(name: string, path: string, stats: Stats): Promise<StoredFile> {
  await access(path, constants.R_OK).catch((error) => missingOrThrow(name, error));
  async function* range(start: number, end: number): AsyncGenerator<Buffer> {
    if (start < end) yield* createReadStream(path, { start, end: end - 1, highWaterMark: CHUNK_BYTES });
  }
  return {
    name,
    sizeBytes: stats.size,
    stamp: `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`,
    read: (startByte) => range(startByte, stats.size),
    async fingerprint(sizeBytes) {
      const hash = createHash('sha256').update(`${sizeBytes} `);
      const tailStart = Math.max(SAMPLE_BYTES, sizeBytes - SAMPLE_BYTES);
      for await (const chunk of range(0, Math.min(SAMPLE_BYTES, sizeBytes))) hash.update(chunk);
      for await (const chunk of range(tailStart, sizeBytes)) hash.update(chunk);
      return hash.digest('hex').slice(0, 16);
    },
  };
}
