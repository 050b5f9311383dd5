// Import this module lazily: it loads the S3 client.
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { classified, CLIENT_CONFIG } from '../../../aws/requests.js';
import type { BucketTarget } from '../targets.js';

export class AwsBucket implements BucketTarget {
  readonly #client = new S3Client({ ...CLIENT_CONFIG, followRegionRedirects: true });
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
  }

  async put(Key: string, Body: Uint8Array, ContentType: string, abortSignal: AbortSignal): Promise<void> {
    const command = new PutObjectCommand({ Bucket: this.#name, Key, Body, ContentType });
    await classified(this.#client.send(command, { abortSignal }), `Bucket ${this.#name}`);
  }
}
