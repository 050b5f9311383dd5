import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run as runCommand } from '../cloud/script-tools.js';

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
  // The CDK's own template linter takes seconds to start. One synth switches it back on.
  CDK_VALIDATION: 'false',
};

export function newFolder(name: string): string {
  mkdirSync(join(SCRATCH, name));
  return join(SCRATCH, name);
}

export function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return runCommand(command, args, { cwd, env: ENV });
}
