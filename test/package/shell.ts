import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const SCRATCH = realpathSync(mkdtempSync(join(tmpdir(), 'stormless-package-')));

// `npm run` adds the checkout's tools to the path and its settings to the environment. A user has neither.
const inherited = Object.entries(process.env).filter(
  ([key]) => !/^npm_(?!config_(registry|cache)$)/.test(key),
);
const ENV = {
  ...Object.fromEntries(inherited),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_MAX_ATTEMPTS: '1',
  CDK_HOME: join(SCRATCH, 'cdk-home'),
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: 'true',
};

export function newFolder(name: string): string {
  mkdirSync(join(SCRATCH, name));
  return join(SCRATCH, name);
}

/** Resolves to the command's stdout. Rejects with all that it printed. */
export function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd, env: ENV, timeout: 600_000, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ).stdin?.end();
  });
}
