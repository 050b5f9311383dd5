// Import this module lazily: it loads the SQS client.
import { SendMessageBatchCommand, SQSClient, type BatchResultErrorEntry } from '@aws-sdk/client-sqs';
import { PermanentError } from '../../../../shared/base/errors.js';
import { classify, CLIENT_CONFIG, isPassing } from '../../../aws/requests.js';
import { RefusedError } from '../../../runtime/ports.js';
import type { Outcomes, QueueMessage, QueueTarget } from '../targets.js';
import { ID_ATTRIBUTE } from './message-size.js';

/** A queue may be set to take less than SQS's largest message, and only SQS knows. */
function blamesMessage(code: string, text: string): boolean {
  if (/BatchRequestTooLong|InvalidMessageContents/.test(code)) return true;
  return /InvalidParameterValue/.test(code) && /shorter than/.test(text);
}

export class AwsQueue implements QueueTarget {
  readonly fifo: boolean;
  readonly #client = new SQSClient({ ...CLIENT_CONFIG, md5: false, useQueueUrlAsEndpoint: false });
  readonly #url: string;
  readonly #label: string;

  constructor(url: string) {
    this.fifo = url.endsWith('.fifo');
    this.#url = url;
    this.#label = `Queue ${url.split('/').at(-1)}`;
  }

  async send(messages: readonly QueueMessage[], abortSignal: AbortSignal): Promise<Outcomes> {
    const command = new SendMessageBatchCommand({
      QueueUrl: this.#url,
      Entries: messages.map(({ body, tupleId, groupId }, index) => ({
        Id: String(index),
        MessageBody: body,
        MessageGroupId: groupId,
        MessageDeduplicationId: this.fifo ? tupleId : undefined,
        MessageAttributes: { [ID_ATTRIBUTE.name]: { DataType: ID_ATTRIBUTE.type, StringValue: tupleId } },
      })),
    });
    const { Failed = [] } = await this.#client.send(command, { abortSignal }).catch((error: Error) => {
      if (!blamesMessage(error.name, error.message)) throw classify(error, this.#label);
      throw new PermanentError(`${this.#label} refused the row: ${error.message}`, { cause: error });
    });
    return messages.map((_, index) => {
      const failure = Failed.find(({ Id }) => Id === String(index));
      return failure && this.#errorOf(failure);
    });
  }

  #errorOf({ SenderFault, Code = '', Message = '' }: BatchResultErrorEntry): Error {
    const text = `${this.#label} did not accept the row: ${Code}: ${Message}`;
    if (blamesMessage(Code, Message)) return new PermanentError(text);
    return SenderFault && !isPassing(Code) ? new RefusedError(text) : new Error(text);
  }
}
