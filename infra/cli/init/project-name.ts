import { createHash } from 'node:crypto';

const MAX_LENGTH = 40;

/** A name that suits a package and a stack. Two projects must not share one, or one would replace the other. */
export function projectName(folderName: string): string {
  const plain = folderName.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = (plain.match(/[a-z0-9]+/g) ?? []).join('-');
  const losesLetters = /(?![a-z0-9])[\p{L}\p{N}]/u.test(plain);
  if (words !== '' && words.length <= MAX_LENGTH && !losesLetters) return words;
  const digest = createHash('sha256').update(folderName).digest('hex').slice(0, 6);
  return `${words.slice(0, MAX_LENGTH).replace(/-$/, '') || 'topology'}-${digest}`;
}
