// A dead letter is JSON that a person can read in the SQS console, around a parcel that keeps its
// values exactly and can be sent back to its emitter.
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import type { Row } from '../../shared/model/tuple.js';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { DEAD_LETTER_QUEUE } from '../../shared/plan/names.js';
import { FormatError, NewerFormatError } from '../../shared/wire/bytes.js';
import { Emission } from '../../shared/wire/emission.js';
import { freshLabel, Parcel } from '../../shared/wire/parcel.js';
import { recordOf } from '../../shared/wire/records.js';
import { freeze, thaw, type Frozen } from '../../shared/wire/values.js';
import { chunk, mapLimited } from '../runtime/collections.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Blobs, IncomingMessage, OutgoingMessage } from '../runtime/ports.js';
import { fetchParcel, storeParcel, type ReplayMessage } from './replay-message.js';
import { Tracer } from './tracer.js';
import { openEnvelope, sendInOrder } from './transport.js';

const DEAD_LETTER_VERSION = 1;
const MAX_TEXT_LENGTH = 2000;
const SENDS_AT_ONCE = 8;

export interface DeadLetter {
  readonly emission: Emission;
  readonly reason: string;
  readonly redrives: number;
  /** For a record that never became a tuple: the id by which a trace finds it. */
  readonly recordId?: string;
}

export interface DecodedDeadLetter {
  /** The emitter of the tuple, or the reader of input that never became one. */
  readonly component: string;
  readonly taskIndex: number;
  /** Empty if it is not a tuple. */
  readonly stream: string;
  readonly values: Row;
  readonly reason: string;
  readonly failedAtMs: number;
  /** Sent to the control queue of its task, this replays the tuple. */
  readonly redrive: ReplayMessage | undefined;
  /** Undefined if SQS wrote the letter. */
  readonly emission?: Emission;
}

interface Stored
  extends Omit<DecodedDeadLetter, 'values' | 'redrive' | 'emission'>, Omit<ReplayMessage, 'kind'> {
  readonly deadLetter: number;
  readonly preview: string;
}

/** For input that is not a tuple. Letters with the same `identity` are one letter. */
export function deadLetterOf(values: Row, reason: string, identity: string = reason): DeadLetter {
  const stream = { id: '', fields: Object.keys(values) };
  const frozen = Object.values(values).map((value) => freeze(value));
  return { emission: new Emission(stream, frozen, false, identity, undefined), reason, redrives: 0 };
}

/** Sending a letter again within SQS's five minutes of deduplication, as after a crash, adds nothing. */
export async function sendDeadLetters(
  invocation: Invocation,
  deadLetters: readonly DeadLetter[],
): Promise<void> {
  await mapLimited(chunk(deadLetters, AWS_LIMITS.sqs.batchMessages), SENDS_AT_ONCE, async (some) => {
    const messages = await Promise.all(some.map((letter) => toMessage(invocation, letter)));
    await sendInOrder(invocation.ports.queues, DEAD_LETTER_QUEUE, messages);
  });
  invocation.activity.deadLettered += deadLetters.length;
  const tracer = Tracer.of(invocation);
  for (const { emission, reason, recordId } of deadLetters) tracer?.deadLettered(emission, reason, recordId);
}

async function toMessage(
  invocation: Invocation,
  { emission, reason, redrives }: DeadLetter,
): Promise<OutgoingMessage> {
  const label = { ...freshLabel(invocation.origin, 0n, 0n, 0), redrives: redrives + 1 };
  const bytes = Parcel.of('', label, [emission]).encode();
  const id = createHash('sha256').update(bytes).digest('hex').slice(0, 32);
  const stored: Stored = {
    deadLetter: DEAD_LETTER_VERSION,
    ...invocation.task,
    stream: emission.stream.id,
    reason: reason.slice(0, MAX_TEXT_LENGTH),
    failedAtMs: Math.round(invocation.now()),
    preview: inspect(recordOf(emission.stream.fields, emission.values, thawOrKeep), {
      breakLength: Infinity,
    }).slice(0, MAX_TEXT_LENGTH),
    ...(await storeParcel(invocation.ports, bytes, `dead-letters/${id}`)),
  };
  // JSON leaves these two characters bare, and SQS refuses them.
  const body = JSON.stringify(stored).replace(/[\ufffe\uffff]/g, '\ufffd');
  // A group each, so that a reader can have them all in hand at once.
  return { body, groupId: id, deduplicationId: id };
}

/** A registered class that this process does not know is still worth listing. */
function thawOrKeep(values: readonly Frozen[], index: number): unknown {
  try {
    return thaw(values[index]);
  } catch {
    return values[index];
  }
}

/** Reads any message of the dead-letter queue, including one that SQS itself moved there. */
export async function decodeDeadLetter(body: string, blobs: Blobs): Promise<DecodedDeadLetter> {
  if (!body.startsWith('{"deadLetter":')) return decodeMoved(body, blobs);
  const { deadLetter, component, taskIndex, stream, reason, failedAtMs, parcel, blob } = JSON.parse(
    body,
  ) as Stored;
  if (deadLetter !== DEAD_LETTER_VERSION) {
    throw new NewerFormatError(
      `A dead letter has format ${deadLetter}. Read it with the release that wrote it.`,
    );
  }
  const emission = (await fetchParcel({ parcel, blob }, blobs)).emissions[0]!;
  const values = recordOf(emission.stream.fields, emission.values, thawOrKeep);
  const redrive = stream === '' ? undefined : ({ kind: 'replay', parcel, blob } as const);
  return { component, taskIndex, stream, values, reason, failedAtMs, redrive, emission };
}

async function decodeMoved(body: string, blobs: Blobs): Promise<DecodedDeadLetter> {
  const reason = 'SQS moved this message here because it was received too many times.';
  const letter = { component: '', taskIndex: 0, stream: '', reason, failedAtMs: 0, redrive: undefined };
  try {
    const envelope = await openEnvelope(body, blobs);
    const { source, count } = envelope;
    const { columns } = envelope.decode();
    const tuples = Array.from({ length: count }, (_, row) =>
      recordOf(
        source.fields,
        columns.map((column) => column[row]),
        thawOrKeep,
      ),
    );
    return { ...letter, component: source.component, values: { tuples } };
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    return { ...letter, values: { body } };
  }
}

/** For a message on one of the engine's queues that the engine did not write. */
export function deadLetterMessage(
  invocation: Invocation,
  { id, body }: IncomingMessage,
  why: string,
): Promise<void> {
  const reason = `A message for "${invocation.component.id}" could not be read. ${why}`;
  return sendDeadLetters(invocation, [deadLetterOf({ body }, reason, id)]);
}
