import type { Commands } from '../command.js';

export const commands: Commands = {
  list: { summary: 'Print dead letters, and leave them in their queue', load: () => import('./dlq-list.js') },
  redrive: { summary: 'Hand dead tuples back to their emitters', load: () => import('./dlq-redrive.js') },
  purge: { summary: 'Delete dead letters', load: () => import('./dlq-purge.js') },
};
