import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import type { Handler } from '../runtime/handler.js';
import type { IncomingMessage } from '../runtime/ports.js';

export type LambdaHandler = (
  event: unknown,
  context: Pick<Context, 'getRemainingTimeInMillis'>,
) => Promise<unknown>;

export interface Wiring {
  readonly handler: Handler;
  readonly queueArnPrefix: string;
  /** Tells the engine's queues from an event source's that shares the prefix. */
  readonly ownsQueue: (queue: string) => boolean;
  readonly timeoutMs: number;
  readonly afterInvocation: () => void;
}

function toMessage({ messageId, receiptHandle, body, attributes }: SQSRecord): IncomingMessage {
  return {
    id: messageId,
    receipt: receiptHandle,
    body,
    receiveCount: Number(attributes.ApproximateReceiveCount),
    sentAtMs: Number(attributes.SentTimestamp),
  };
}

/** A batch always comes from one queue. */
function ownQueueOf(event: unknown, { queueArnPrefix, ownsQueue }: Wiring): string | undefined {
  const arn: unknown = (event as Partial<SQSEvent> | null)?.Records?.[0]?.eventSourceARN;
  if (typeof arn !== 'string' || !arn.startsWith(queueArnPrefix)) return undefined;
  const queue = arn.slice(queueArnPrefix.length);
  return ownsQueue(queue) ? queue : undefined;
}

async function dispatch(event: unknown, deadlineMs: number, wiring: Wiring): Promise<unknown> {
  const { handler } = wiring;
  const queue = ownQueueOf(event, wiring);
  if (queue !== undefined) {
    const again = await handler.handle({
      queue,
      messages: (event as SQSEvent).Records.map(toMessage),
      deadlineMs,
    });
    return {
      batchItemFailures: again.map((itemIdentifier) => ({ itemIdentifier })),
    } satisfies SQSBatchResponse;
  }
  if (handler.handleEvent) return handler.handleEvent(event, deadlineMs);
  throw new Error(
    "This function takes only messages from its topology's queues, and was given something else.",
  );
}

export function lambdaHandler(wiring: Wiring): LambdaHandler {
  return async (event, context) => {
    // The queue's visibility runs out at the planned timeout, even if someone has raised the function's.
    const deadlineMs = Date.now() + Math.min(context.getRemainingTimeInMillis(), wiring.timeoutMs);
    try {
      return await dispatch(event, deadlineMs, wiring);
    } finally {
      wiring.afterInvocation();
    }
  };
}
