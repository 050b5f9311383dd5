import { parseJson } from '../../functions/connectors/json-text.js';

/** What was typed stands for that string, and also for what it spells in JSON, with long numbers as doubles or bigints. */
export function valuesSpeltBy(text: string): unknown[] {
  try {
    return [text, JSON.parse(text), parseJson(text)];
  } catch {
    return [text];
  }
}
