import type { Invocation } from '../runtime/invocation.js';
import { Acker } from './acker.js';
import type { Branch, Checksum } from './items.js';

const MAX_DEPTH = 8;
const MAX_WIDTH = 24;
const MAX_NAMED = 4;

/** Follows a root's open edges down, and names the tasks at which the trail ends. */
export async function whereStuck({ plan, ports }: Invocation, root: Checksum): Promise<string> {
  const ends = new Set<number>();
  let frontier = root.openBranches;
  for (let depth = 1; frontier.length > 0; depth++) {
    const followed = frontier.slice(0, MAX_WIDTH);
    const below = depth < MAX_DEPTH ? await new Acker(ports).read(followed.map(({ id }) => id)) : [];
    frontier = followed.flatMap((branch, at): readonly Branch[] => {
      const open = below[at]?.openBranches ?? [];
      if (open.length === 0) ends.add(branch.taskId);
      return open;
    });
  }
  const names = [...ends].flatMap((taskId) => {
    const bolt = plan.components.find(
      ({ firstTaskId, tasks }) => taskId >= firstTaskId && taskId < firstTaskId + tasks,
    );
    return bolt ? `bolt "${bolt.id}" (task index ${taskId - bolt.firstTaskId})` : [];
  });
  if (names.length === 0) return '';
  return ` Its batch is stuck at or below ${names.slice(0, MAX_NAMED).join(', ')}.`;
}
