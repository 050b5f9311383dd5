import type { DecodedDeadLetter } from '../../functions/emit/dead-letters.js';
import { tupleIdOf } from '../../functions/emit/tuple-ids.js';
import type { Plan } from '../../shared/plan/plan.js';
import type { OpenLetter, Trace } from './questions.js';
import type { DeadLetterView } from './snapshot.js';
import { valuesText, wholeText } from './text.js';

export const LETTERS_PER_PAGE = 20;

export function letterView(id: string, { component, values, reason }: DecodedDeadLetter): DeadLetterView {
  return { id, component, reason, values: valuesText(values) };
}

export async function openLetter(
  plan: Plan,
  id: string,
  { component, taskIndex, emission, values, reason }: DecodedDeadLetter,
  traceTuple: (tupleId: string) => Trace | Promise<Trace>,
): Promise<OpenLetter> {
  const emitter = plan.components.find((each) => each.id === component);
  const trace =
    emitter && emission
      ? await traceTuple(tupleIdOf(emitter, taskIndex, emission))
      : { trees: [], note: 'This letter is not one tuple of this topology, so it has no tree.' };
  return { id, component, reason, values: wholeText(values), trace };
}
