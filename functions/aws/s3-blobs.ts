import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Blobs } from '../runtime/ports.js';
import { classified, classify, CLIENT_CONFIG, isNamed } from './requests.js';

/** A snapshot can be tens of megabytes. Unlike the SDK's timeout, a signal also covers the body. */
const TRANSFER_TIMEOUT_MS = 8000;

function timeLimit(): { abortSignal: AbortSignal } {
  return { abortSignal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS) };
}

export class S3Blobs implements Blobs {
  readonly #client = new S3Client({ maxAttempts: CLIENT_CONFIG.maxAttempts });
  readonly #bucket: string;
  readonly #label: string;

  constructor(bucket: string) {
    this.#bucket = bucket;
    this.#label = `Bucket ${bucket}`;
  }

  async put(key: string, bytes: Uint8Array): Promise<void> {
    const command = new PutObjectCommand({ Bucket: this.#bucket, Key: key, Body: bytes });
    await classified(this.#client.send(command, timeLimit()), this.#label);
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    try {
      const { Body } = await this.#client.send(
        new GetObjectCommand({ Bucket: this.#bucket, Key: key }),
        timeLimit(),
      );
      return await Body?.transformToByteArray();
    } catch (error) {
      if (isNamed(error, 'NoSuchKey')) return undefined;
      throw classify(error, this.#label);
    }
  }

  async delete(key: string): Promise<void> {
    const command = new DeleteObjectCommand({ Bucket: this.#bucket, Key: key });
    await classified(this.#client.send(command, timeLimit()), this.#label);
  }
}
