import { onTestFinished } from 'vitest';
import { project } from '../bundle/project.js';
import { start } from '../cli/shell.js';

/** Starts `stormless run` on a module, and ends it with the test. */
export function running(file, ...args) {
  const started = start('run', file, ...args);
  onTestFinished(() => void started.child.kill('SIGKILL'));
  let stderr = '';
  started.child.stderr.on('data', (text) => (stderr += text));
  async function url() {
    await started.prints('stderr', 'Live view: ');
    return /Live view: (\S+)/.exec(stderr)[1];
  }
  return { ...started, url };
}

export function moduleWith(source) {
  return project({ 'topology.ts': source })('topology.ts');
}
