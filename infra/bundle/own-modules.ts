import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** True when this copy of Stormless is its TypeScript source, and not the built package. */
export const FROM_SOURCE = extname(import.meta.url) === '.ts';

/** The file of one of this copy's modules, named from the repository's root and with no extension. */
export function ownModule(name: string): string {
  return fileURLToPath(new URL(`../../${name}${extname(import.meta.url)}`, import.meta.url));
}
