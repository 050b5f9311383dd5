// The local files that a component reads travel beside its code.
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { globOf } from '../../functions/connectors/sources/file/glob.js';
import { listLocalFiles } from '../../functions/connectors/sources/file/local-files.js';
import { TopologyError } from '../../shared/base/errors.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';

/** Lambda takes 250 MB unzipped, code and source maps included. */
const MAX_SHIPPED_MB = 200;
const USE_S3 = 'put the data in S3 and give its s3:// URL';

/** Resolves to where each path lies below `folder`. Relative paths start at the working directory. */
export async function shipFiles(
  { id, needs }: ComponentPlan,
  folder: string,
): Promise<Record<string, string>> {
  const paths = needs.flatMap((need) =>
    need.type === 'files' && !need.path.startsWith('s3://') ? need.path : [],
  );
  const locations = new Map<string, string>();
  let totalBytes = 0;
  for (const path of new Set(paths)) {
    const { files, single } = await listLocalFiles(path, path);
    if (files.length === 0) {
      throw new TopologyError(
        `"${id}" reads "${path}", but there is no such file to deploy. Check the path, or ${USE_S3}.`,
      );
    }
    totalBytes += files.reduce((sum, file) => sum + file.sizeBytes, 0);
    if (totalBytes > MAX_SHIPPED_MB * 1e6) {
      const size = `${Math.ceil(totalBytes / 1e6)} MB, and a function can carry ${MAX_SHIPPED_MB} MB`;
      throw new TopologyError(`With "${path}", the files of "${id}" come to ${size}. Instead, ${USE_S3}.`);
    }
    const base = single ? undefined : globOf(path.replaceAll(sep, '/'))?.base;
    const shipped = (name: string): string =>
      `files/${locations.size}/${base === undefined ? basename(name) : name.slice(base.length).replaceAll(sep, '/')}`;
    for (const file of files) {
      const target = join(folder, shipped(file.name));
      await mkdir(dirname(target), { recursive: true });
      await pipeline(file.read(0), createWriteStream(target));
    }
    locations.set(path, shipped(path));
  }
  return Object.fromEntries(locations);
}
