// What user code has thrown, with its causes, and which of its frames are the user's.
import { frameLinesOf, isUsersFrame, withShortPath } from '../common/frames.js';
import { withoutIds } from '../common/text.js';
import type { Frame, ThrownView } from './snapshot.js';
import { clip, valuesText } from './text.js';

const MAX_FRAMES = 20;
const MAX_CAUSES = 5;

function framesOf(stack: string): Frame[] {
  return (
    frameLinesOf(stack)
      .slice(0, MAX_FRAMES)
      // A printed error's properties begin on the line of its last frame.
      .map((line) => line.replace(/ \{$/, ''))
      .map((line) => ({
        text: clip(withShortPath(line.trim())),
        inUserCode: isUsersFrame(line),
      }))
  );
}

/** It never throws, whatever the error's members are: looking must not change what a run does. */
export function viewOfThrown(error: unknown, depth = 0): ThrownView {
  try {
    if (!(error instanceof Error)) return { message: valuesText(error), frames: [] };
    const cause =
      error.cause !== undefined && depth < MAX_CAUSES ? viewOfThrown(error.cause, depth + 1) : undefined;
    return { message: clip(`${error.name}: ${error.message}`), frames: framesOf(String(error.stack)), cause };
  } catch {
    return { message: 'An error that cannot be shown as text.', frames: [] };
  }
}

/** From an error as `util.inspect` prints it, which is how the logs have it. */
export function viewOfPrinted(printed: string): ThrownView {
  return printed
    .split(/\n\s+\[cause\]: /, MAX_CAUSES + 1)
    .reduceRight<ThrownView | undefined>((cause, part) => {
      const [message = ''] = part.split(/\n\s+at |(?:\n\s*\})+$/, 1);
      return { message: clip(message), frames: framesOf(part), cause };
    }, undefined)!;
}

/** Equal for errors that were thrown at one place. With no line of the user's, the message stands in, less its ids. */
export function placeOf(thrown: ThrownView): string {
  const lines: string[] = [];
  for (let each: ThrownView | undefined = thrown; each; each = each.cause)
    lines.push(each.frames.find(({ inUserCode }) => inUserCode)?.text ?? '');
  if (lines.some(Boolean)) return lines.join();
  return `${thrown.frames[0]?.text} ${withoutIds(thrown.message)}`;
}
