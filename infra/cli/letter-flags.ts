import type { Letter } from '../operate/dead-letters.js';
import type { Flag, Given } from './command.js';

export const LETTER_FLAGS: Readonly<Record<string, Flag>> = {
  component: { value: 'ID', help: 'Only the letters of this emitter. May be repeated' },
  id: { value: 'ID', help: 'Only the letter with this id. May be repeated' },
};

/** A component is not looked up in the plan, because a letter may outlive its emitter. */
export function selectionOf(given: Given): (letter: Letter) => boolean {
  const allows = (flag: string, value: string): boolean => given.get(flag)?.includes(value) ?? true;
  return ({ component, id }) => allows('component', component) && allows('id', id);
}
