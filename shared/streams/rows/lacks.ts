import type { Row } from '../../model/tuple.js';

const MAX_FIELDS_TOLD = 20;

/** A sentence that says what the row has in place of `field`. The engine's own fields are left out. */
export function lacks(row: Row, field: string): string {
  const fields = Object.keys(row).filter((name) => !name.startsWith('@@'));
  const told = fields.length > MAX_FIELDS_TOLD ? [...fields.slice(0, MAX_FIELDS_TOLD), '...'] : fields;
  return `A row has no field "${field}"${told.length > 0 ? `, only: ${told.join(', ')}` : ''}.`;
}
