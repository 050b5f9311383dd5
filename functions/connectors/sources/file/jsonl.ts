import { FileProblem } from './file-problem.js';
import { broken, intact, type FileRecord } from './file-record.js';
import type { Line } from './lines.js';

export function jsonRecords(name: string, lines: readonly Line[], fields: readonly string[]): FileRecord[] {
  if (lines[0]?.line === 1 && lines[0].text.trim() === '[') {
    throw new FileProblem(
      `${name}, line 1 opens a JSON array, but JSON Lines has one object on each line. Convert it: jq -c '.[]'`,
    );
  }
  return lines.filter((line) => line.problem ?? /\S/.test(line.text)).map((line) => jsonRecord(line, fields));
}

function jsonRecord(line: Line, fields: readonly string[]): FileRecord {
  if (line.problem) return broken(line, line.problem);
  let parsed: unknown;
  try {
    parsed = JSON.parse(line.text);
  } catch (error) {
    return broken(line, `it is not JSON (${(error as Error).message})`);
  }
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) {
    return broken(line, 'it is JSON, but not an object');
  }
  const object = parsed as Record<string, unknown>;
  const values = fields.map((field) => (Object.hasOwn(object, field) ? object[field] : undefined));
  if (values.some((value) => value !== undefined)) return intact(line, values);
  return broken(line, `it has none of the keys: ${fields.join(', ')}`);
}
