import { parseJson } from '../../functions/connectors/json-text.js';
import { hashOfMessageId } from '../../shared/wire/lineage.js';

/** What was typed stands for that string, and also for what it spells in JSON, with long numbers as doubles or bigints. */
export function valuesSpeltBy(text: string): unknown[] {
  try {
    return [text, JSON.parse(text), parseJson(text)];
  } catch {
    return [text];
  }
}

/** The hash of each message id that the typed text may stand for. */
export function messageHashesOf(typed: string): string[] {
  return valuesSpeltBy(typed).flatMap((id) => hashOfMessageId(id) ?? []);
}
