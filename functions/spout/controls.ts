import { FormatError, NewerFormatError } from '../../shared/wire/bytes.js';
import { readControl } from '../../shared/wire/control.js';
import { deadLetterMessage } from '../emit/dead-letters.js';
import { receiveControl, type ReceivedControl } from '../emit/replay-message.js';
import type { Invocation } from '../runtime/invocation.js';
import type { IncomingMessage } from '../runtime/ports.js';

/** The messages of a spout's wake queue. What cannot be read is dead-lettered, or it would block the queue. */
export async function readControls(
  invocation: Invocation,
  messages: readonly IncomingMessage[],
): Promise<ReceivedControl[]> {
  const controls: ReceivedControl[] = [];
  for (const message of messages) {
    const control = readControl(message.body);
    try {
      if (!control) throw new FormatError('It is not a wake-up.');
      controls.push(await receiveControl(control, invocation.ports.blobs));
    } catch (error) {
      if (!(error instanceof FormatError) || error instanceof NewerFormatError) throw error;
      await deadLetterMessage(invocation, message, error.message);
    }
  }
  return controls;
}
