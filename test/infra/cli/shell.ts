import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../../', import.meta.url));

/** Starts a TypeScript program of this repository in a process of its own. */
export function launch(program, args, env = {}) {
  const child = spawn(process.execPath, ['--import', 'tsx', program, ...args], {
    cwd: ROOT,
    env: { ...process.env, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  async function prints(name, text) {
    while (!output[name].includes(text)) {
      const early = await Promise.race([once(child[name], 'data').then(() => undefined), ended]);
      if (early && !output[name].includes(text)) throw new Error(`Ended before "${text}": ${early.stderr}`);
    }
  }
  return { child, ended, prints };
}

export const start = (...args) => launch('infra/cli/main.ts', args);
export const stormless = (...args) => start(...args).ended;
