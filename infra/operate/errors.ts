// Turns what an SDK throws into one sentence that names the cause and the fix.
import { TopologyError } from '../../shared/base/errors.js';

/** A request to AWS failed. `code` is the service's name for the fault. */
export class AwsError extends TopologyError {
  override readonly name: string = 'AwsError';
  readonly code: string;

  constructor(message: string, cause: Error) {
    super(message, { cause });
    this.code = cause.name;
  }
}

const DENIED = /AccessDenied|AuthorizationError|NotAuthorized|Forbidden/;
const BAD_CREDENTIALS =
  /ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidAccessKeyId|SignatureDoesNotMatch/;

/** `action` is the request as IAM names it. */
export function explain(error: unknown, action: string, profile: string | undefined): unknown {
  return error instanceof Error ? new AwsError(sentenceFor(error, action, profile), error) : error;
}

function sentenceFor(error: Error, action: string, profile: string | undefined): string {
  const { name, message } = error;
  const whose = profile === undefined ? '' : ` for the profile "${profile}"`;
  if (message.includes('Region is missing'))
    return `No AWS region is set${whose}. Give --region, set AWS_REGION, or add a region to the profile.`;
  if (name.endsWith('ProviderError')) {
    return (
      `No AWS credentials were found${whose} (${message}). Give --profile, sign in with "aws sso login", ` +
      'or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'
    );
  }
  if (BAD_CREDENTIALS.test(name))
    return `AWS rejected the credentials${whose} (${message}). Sign in again, or give another --profile.`;
  if (DENIED.test(name))
    return `Access to ${action} was denied (${message}). Allow that action, or give another --profile.`;
  // A system error, such as ECONNREFUSED, has a code and at times no message.
  const { code } = error as NodeJS.ErrnoException;
  if (name === 'TimeoutError' || /^E[A-Z_]+$/.test(code ?? ''))
    return `AWS did not answer ${action} (${message || code}). Check the network, the region and AWS_ENDPOINT_URL.`;
  return `${action} failed: ${name}: ${message}`;
}
